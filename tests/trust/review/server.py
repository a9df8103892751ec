"""The real use cases with no HTTP around them, and every way in which one item is served."""

import base64

from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.errors import Refusal
from apistash.models.keys import Credential, hash_key
from apistash.models.space import Space
from apistash.services import registry
from apistash.services.api.dispatch import perform
from apistash.services.call import Call
from apistash.services.people.accounts import install_operator_key
from apistash.services.session import custom_tools, prompts, resources, skills
from apistash.services.session.served import read_served
from apistash.services.sync.routes import ROUTES
from apistash.store.store import Store

TABLES = {name: f"apistash-{name}" for name in ("access", "content", "versions", "audit")}
OPERATOR = "operator"


def prefix_of(space):
    kind, _, name = space.partition(":")
    return {"organization": "", "user": "me/", "team": f"{name}/"}[kind]


def unless_refused(read):
    try:
        return read()
    except Refusal:
        return None


def entry(entries, **wanted):
    return next((each for each in entries or () if wanted.items() <= each.items()), None)


class Server:
    """Two instances, each with its own caches. A key is its Connection's name."""

    def __init__(self, client, dice):
        self._stores, self._dice = [Store(client, TABLES), Store(client, TABLES)], dice
        self.calls, self._last_syncs = 0, {}
        install_operator_key(self._stores[0], hash_key(OPERATOR), replace=True)

    def _store(self):
        self.calls += 1
        return self._dice.choice(self._stores)

    def _call(self, key):
        return Call.by(self._store(), Credential(hash_key(key)), {})

    def admin(self, key, operation, /, **request):
        request["account"] = "example"
        return perform(self._store(), Credential(hash_key(key)), operation, request)

    def tool(self, key, tool, /, **arguments):
        return registry.run(self._call(key), registry.find(tool, ()), arguments).model_dump()

    def _sync(self, key, path="", **request):
        route = ROUTES[f"/v1/sync{path}"]
        return route.run(self._call(key), route.request.parse(request)).model_dump()

    def _listed(self, key, type):
        """The list that a laptop holds, which keeps its last one while it is told `unchanged`."""
        last = self._last_syncs.get((key, type))
        state = {"state": last["state"]} if last else {}
        answer = self._sync(key, types=[type], can_ask=True, **state)
        if answer["status"] == "changed":
            self._last_syncs[key, type] = answer
        return self._last_syncs[key, type]["items"]

    def served(self, key, place):
        """What each way of reading gives this key of one item. None where it gives nothing."""
        name = prefix_of(place.space) + place.name
        views = {} if place.type == "plugins" else getattr(self, f"_{place.type}")(key, name, place)
        if place.type not in ("resources", "tools"):
            item = {"type": place.type, "name": name}
            views["sync"] = entry(self._listed(key, place.type), **item)
            views["synced"] = synced = entry(self._sync(key, "/definitions", items=[item])["items"])
            if digests := [
                f["sha256"] for f in (synced or {}).get("definition", {}).get("files", ())
            ]:
                wanted = [item | {"sha256": digest} for digest in digests]
                files = self._sync(key, "/download", items=wanted)["files"]
                views["synced files"] = [base64.b64decode(file) for file in files]
        return views

    def _agents(self, key, name, _):
        named = {"primary_agent": False, "agent_selection": "named", "agent": name}
        context = {"agent": name, "component_keys": ["extra"]}
        started = self.tool(key, "bootstrap", primary_agent=True)
        views = {
            "role": unless_refused(lambda: self.tool(key, "bootstrap", **named)["agent"]),
            "context": unless_refused(lambda: self.tool(key, "agent_context", **context)),
            "catalog": entry(started["agent_catalog"]["agents"], name=name),
        }
        is_assigned = started["agent"].get("name") == name
        return views | ({"assigned role": started["agent"]} if is_assigned else {})

    def _rules(self, key, name, _):
        rules = self.tool(key, "bootstrap", primary_agent=False, agent_selection="none")
        rules = rules.get("rules") or {"always_on": [], "available": []}
        loaded = unless_refused(lambda: self.tool(key, "rule_context", names=[name])["rules"])
        return {
            "bootstrap": entry(rules["always_on"] + rules["available"], name=name),
            "context": entry(loaded),
        }

    def _skills(self, key, name, _):
        uri = f"skill://{'~' * ('/' in name)}{name}/SKILL.md"
        listed = skills.list_skills(self._call(key), None)
        return {
            "list": entry(listed and listed[0], uri=uri),
            "file": skills.read_file(self._call(key), uri),
        }

    def _prompts(self, key, name, _):
        return {
            "list": entry(prompts.list_prompts(self._call(key), None)[0], name=name),
            "get": unless_refused(lambda: prompts.render_prompt(self._call(key), name, {})),
        }

    def _resources(self, key, _, place):
        root = "me" if place.space.startswith("user:") else place.space.replace(":", "/")
        uri = f"apistash://{root}/{place.name}"
        return {
            "list": entry(resources.list_resources(self._call(key), None)[0], uri=uri),
            "read": resources.read_resource(self._call(key), uri),
        }

    def _tools(self, key, _, place):
        """Finding a Custom Tool is the first half of calling it. Nothing is sent."""
        name = mcp_name(Space.labelled(place.space), place.name)
        found = unless_refused(lambda: custom_tools.find(self._call(key), name, ()))
        caller, served = read_served(call := self._call(key), ["tools"], lambda _, caller: caller)
        offered, _ = custom_tools.offered_page(call, caller, served["tools"], None, ())
        return {
            "list": entry(offered, name=name),
            "call": found and found[1].as_json(),
        }
