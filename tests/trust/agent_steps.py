"""The steps of a random history that agents take over MCP, each compared with the model."""

import re

from tests.support import skills
from tests.trust.history import (
    NAMES,
    NOUNS,
    PREFIXES,
    TEXTS,
    History,
    address,
    any_type,
    definition,
    error_of,
    outcome,
    some,
    tally,
)
from tests.trust.model import CAPABILITIES, REVIEWED, SCOPES, TYPES, SignIn

EXTENSION = "io.modelcontextprotocol/skills"


class AgentSteps(History):
    def target(self, dice, caller):
        """Mostly an item that exists, be it visible or not."""
        account = caller.account
        prefixes = {account.root: ""} | {team: f"{team.name}/" for team in account.all("team")}
        prefixes |= dict.fromkeys(account.all("user"), "me/")
        if dice.random() < 0.6:
            prefixes = {space: prefix for prefix, space in caller.reach.items()}
        existing = [(t, prefix, n) for space, prefix in prefixes.items() for t, n in space.items]
        if existing and dice.random() < 0.7:
            return dice.choice(existing)
        return any_type(dice), dice.choice(PREFIXES), dice.choice(NAMES)

    def caller(self, dice):
        """A Connection, one of its keys, and whether that key works."""
        key = self.key(dice)
        return key.connection, key.secret, not key.ended_by(self.now)

    def gate(self, caller, works, tool):
        if not works:
            return "unauthenticated"
        return None if caller.admits(tool) else "method_not_found"

    def write(self, dice):
        caller, key, works = self.caller(dice)
        type, prefix, name = self.target(dice, caller)
        verbs = ["create", "update", "update", "delete"] + ["rename", "activate"] * (
            type == "agents"
        )
        self.write_as(dice, (caller, key, works), dice.choice(verbs), (type, prefix, name))

    def able_to(self, verb, types):
        """Each working key with each type and space, by its prefix, that it may write that way."""
        return [
            (key, type, prefix, space)
            for key in self.keys
            if not key.ended_by(self.now)
            for prefix, space in key.connection.reach.items()
            for type in types
            if key.connection.admits(f"{verb}_{NOUNS[type]}")
            and key.connection.may(verb, type, space)
        ]

    def save_for_approval(self, dice):
        """Updates an item, if any key may, and reviews it. Chance alone seldom does both."""
        able = [
            (key, (type, prefix, name))
            for key, type, prefix, space in self.able_to("update", dice.choice([REVIEWED, TYPES]))
            for kind, name in space.items
            if kind == type
        ]
        if able:
            key, target = dice.choice(able)
            self.write_as(dice, (key.connection, key.secret, True), "update", target)
            self.review(dice, key.connection.account, target[0])

    def create_past_the_plan(self, dice):
        able = self.able_to("create", TYPES)
        if full := [each for each in able if each[0].connection.account.no_room_for(each[1])]:
            key, type, prefix, _ = dice.choice(full)
            target = (type, prefix, dice.choice(NAMES))
            self.write_as(dice, (key.connection, key.secret, True), "create", target)

    def write_as(self, dice, who, verb, target):
        (caller, key, works), (type, prefix, name) = who, target
        text, new_name = dice.choice(TEXTS), dice.choice(NAMES)
        space = caller.reach.get(prefix)
        item = space and space.items.get((type, name))
        version = item.active if item and dice.random() < 0.7 else dice.choice([1, 2, 3])
        tool = f"{verb}_{NOUNS[type]}" + "_version" * (verb == "activate")
        arguments = {
            "create": definition(type, text),
            "update": definition(type, text) | {"expected_version": version},
            "rename": {"new_name": prefix + new_name},
            "activate": {"version": version},
            "delete": {},
        }[verb] | address(type, prefix, name)
        error = self.gate(caller, works, tool) or caller.write(
            verb, type, prefix, name, text, version, new_name
        )
        assert error_of(lambda: self.world.tool(key, tool, **arguments)) == error
        tally[error or ("held" if item and item.waiting and verb == "update" else "written")] += 1

    def start_a_task(self, dice):
        caller, key, works = self.caller(dice)
        result = outcome(lambda: self.world.bootstrap(key))
        if not works:
            assert result == "unauthenticated"
            return
        teams = [
            {"name": team.name, "can_create": caller.can_create(team)} for team in caller.bound
        ]
        assert result["teams"] == teams
        tally["followed a team"] += not isinstance(caller, SignIn) and any(
            team not in caller.teams for team in caller.bound
        )
        assert result["own_space"].get("can_create") == (
            caller.own and caller.can_create(caller.own)
        )
        self.compare_rules(caller, result)
        role, catalog, seen = result["agent"], result["agent_catalog"], caller.sees("agents")
        if "agents" not in caller.capabilities:
            assert role["status"] == catalog["status"] == "disabled"
            return
        entries = [(name, seen[name].text) for name in sorted(seen)]
        assert [(each["name"], each["description"]) for each in catalog["agents"]] == entries
        if caller.assignment in seen.values():
            assert seen[role["name"]] is caller.assignment
            assert role["behavior"]["identity"] == caller.assignment.text
            tally["assigned by sign_in" if isinstance(caller, SignIn) else "assigned"] += 1
        else:
            unassigned = caller.assignment is None
            assert role["status"] == (
                "selection_available" if unassigned else "assignment_unavailable"
            )
        if dice.random() < 0.4:
            listed = outcome(lambda: self.world.tool(key, "list_agents")["agents"])
            assert listed == (self.gate(caller, works, "list_agents") or catalog["agents"])

    def compare_rules(self, caller, result):
        applying = caller.rules_beside(result["agent"].get("name"))
        assert ("rules" in result) == bool(applying)
        if applying:
            assert result["rules"]["always_on"] == [
                {"name": name, "version": item.active, "instructions": item.text}
                for name, item in applying.items()
                if not SCOPES[item.text]["globs"]
            ]
            assert [(e["name"], e["description"]) for e in result["rules"]["available"]] == [
                (name, item.text) for name, item in applying.items() if SCOPES[item.text]["globs"]
            ]
            tally["rules"] += 1
            tally["rules of one role"] += any(SCOPES[i.text]["agents"] for i in applying.values())

    def load_rules(self, dice):
        caller, key, works = self.caller(dice)
        if not works:
            return
        rules = caller.served("rules")
        loadable = [name for name, item in rules.items() if SCOPES[item.text]["globs"]]
        offered = [tool["name"] for tool in self.world.mcp(key, "tools/list")["tools"]]
        assert ("rule_context" in offered) == bool(loadable)
        names = sorted({*some(dice, loadable), *some(dice, [dice.choice(PREFIXES) + "a"], 0.3)})
        names = names or [dice.choice(NAMES)]
        loaded = outcome(lambda: self.world.tool(key, "rule_context", names=names)["rules"])
        if not caller.reads("rules"):
            assert loaded == "capability_denied"
        elif not set(names) <= rules.keys():
            assert loaded == "agent_context_unavailable"
        else:
            assert sorted(loaded, key=lambda rule: rule["name"]) == [
                {"name": name, "version": rules[name].active, "instructions": rules[name].text}
                for name in names
            ]
            tally["rule loaded"] += 1

    def use_skills(self, dice):
        (caller, key, works), world = self.caller(dice), self.world
        if not works:
            assert outcome(lambda: world.mcp(key, "skills/list")) == "unauthenticated"
            return

        def root(name):
            return f"skill://{'~' * ('/' in name)}{name}/"

        served = {root(name): item for name, item in caller.served("skills").items()}
        declared = world.mcp(key, "server/discover")["capabilities"]
        assert (EXTENSION in declared.get("extensions", ())) == bool(served)
        assert ("resources" in declared) == (bool(served) or caller.reads("resources"))
        listed = outcome(lambda: world.mcp(key, "skills/list")["skills"])
        if not served:
            assert listed == "method_not_found"
        else:
            assert {each["uri"]: each["frontmatter"]["description"] for each in listed} == {
                f"{uri}SKILL.md": item.text for uri, item in served.items()
            }
        uri = dice.choice([*served, root(dice.choice(PREFIXES) + dice.choice(NAMES))])
        main, other = (
            outcome(lambda path=path: skills.read(world, key, uri + path))
            for path in ("SKILL.md", "other.txt")
        )
        if item := served.get(uri):
            content = item.current.content
            assert re.search(
                rf'name: "?{content.name}"?\n.*---\n+{content.text}\n?$', main.decode(), re.S
            )
            assert other == (content.other_file.encode() or "invalid_params")
            tally["skill read"] += 1
        else:
            may_ask = served or caller.reads("resources")
            assert main == other == ("invalid_params" if may_ask else "capability_denied")

    def load(self, dice):
        (caller, key, works), world = self.caller(dice), self.world
        type, prefix, name = self.target(dice, caller)
        if type in ("tools", *REVIEWED) or dice.random() < 0.3:
            version, tool = dice.choice([None, None, 1, 2]), f"get_{NOUNS[type]}"
            arguments = address(type, prefix, name) | ({"version": version} if version else {})
            text = outcome(lambda: world.tool(key, tool, **arguments)["description"])
            assert text == (
                self.gate(caller, works, tool) or caller.source(type, prefix, name, version)
            )
            return
        item, name = caller.sees(type).get(prefix + name), prefix + name
        root = {"": "organization", "me/": "me"}.get(prefix, f"team/{prefix[:-1]}")
        if caller.account.slug == "solo" and prefix in ("", "me/"):
            root = "organization" if prefix else "me"
        uri = f"apistash://{root}/{name.removeprefix(prefix)}"

        def role():
            self.compare_rules(caller, result := world.bootstrap(key, name))
            agent = result["agent"]
            assert item is None or agent["version"] == item.active
            return agent["behavior"]["identity"]

        def context():
            loaded = world.tool(key, "agent_context", agent=name, component_keys=["extra"])
            return loaded["components"][0]["instructions"]

        def prompt():
            return world.mcp(key, "prompts/get", name=name)["messages"][0]["content"]["text"]

        def resource():
            return world.mcp(key, "resources/read", uri=uri)["contents"][0]["text"]

        for read, missing in {
            "agents": [(role, "method_not_found"), (context, "agent_context_unavailable")],
            "prompts": [(prompt, "invalid_params")],
            "resources": [(resource, "invalid_params")],
        }[type]:
            expected = item.text if item else missing
            if not caller.reads(type):
                # One that is offered `resources` for its Skills finds no other, and is not refused.
                offered = type == "resources" and caller.served("skills")
                expected = missing if offered else "capability_denied"
            assert outcome(read) == (expected if works else "unauthenticated")
            tally["loaded"] += expected in TEXTS

    def browse(self, dice):
        (caller, key, works), type = self.caller(dice), dice.choice(CAPABILITIES[1:])
        listed = outcome(lambda: self.world.mcp(key, f"{type}/list")[type])
        seen = caller.sees(type)
        if works and type == "resources" and not caller.reads(type) and caller.served("skills"):
            assert listed == []
            return
        if not works or (type != "tools" and type not in caller.capabilities):
            assert listed == ("capability_denied" if works else "unauthenticated")
            return
        if type == "tools":
            listed = [each for each in listed if each["name"].startswith("custom_")]
            seen = seen if caller.admits("custom_") else {}
        found = [(each.get("title", each["name"]), each["description"]) for each in listed]
        assert sorted(found) == sorted(
            (name.rpartition("/")[2] if type == "resources" else name, item.text)
            for name, item in seen.items()
        )
