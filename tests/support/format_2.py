"""An account that holds everything which needs format 2, and all that can be asked about it."""

from apistash.models.keys import hash_key
from tests.support.skills import put_skill, read

KEY = "aps_format_2"
LEAD, LEAVER = f"{KEY}_lead", f"{KEY}_leaver"
TEAM = "team:engineering"
TYPES = ["agents", "prompts", "resources", "tools", "rules", "skills"]


def furnish(world):
    """Adds to the contract's example account."""
    world.admin("accounts/put", plan={"rules": 30, "always_on_bytes": 9000}, offline_hours=5)
    grants = [
        {"space": space, "types": TYPES, "actions": ["create", "update"]} for space in ("own", TEAM)
    ]
    world.admin(
        "connections/create",
        name="kept",
        key_hash=hash_key(KEY),
        user="dev@example.com",
        teams=["engineering"],
        capabilities=TYPES[:4],
        tools=["*"],
        grants=grants,
        assignment={"space": TEAM, "name": "code-reviewer"},
    )
    world.put("a", type="prompts", template="Run !`ls`.", front_matter={"allowed-tools": "Bash"})
    world.put("security", type="rules", instructions="Never log a card number.\r\n")
    world.put("findings", TEAM, "rules", instructions="Give a line.", agents=["*reviewer"])
    world.put("react", TEAM, "rules", instructions="Keep state near.", globs=["*.tsx", "!t/*"])
    files = {"scripts/run.sh": b"#!/bin/sh\r\n", "图.png": bytes(range(256)), "empty": b""}
    put_skill(world, "pdf", files, ["scripts/run.sh"], space=TEAM)
    put_skill(world, "pdf", files | {"empty": b"no more"}, ["scripts/run.sh"], space=TEAM)
    world.admin("content/rename", type="skills", space=TEAM, name="pdf", new_name="print")

    # What a model saves: turned down, approved, waiting, not yet exposed, and its own.
    findings = {"type": "rules", "space": TEAM, "name": "findings"}
    for number, verb in ((2, "reject"), (3, "approve")):
        text = f"Give line {number}."
        world.tool(
            KEY, "update_rule", name="engineering/findings", expected_version=1, instructions=text
        )
        world.admin(f"content/{verb}", version=number, **findings)
    for noun, name, version in (("rule", "react", 1), ("skill", "print", 3)):
        change = {"expected_version": version, "instructions": "This waits."}
        world.tool(KEY, f"update_{noun}", name=f"engineering/{name}", **change)
    world.tool(KEY, "create_rule", name="engineering/new", instructions="Not exposed.")
    world.tool(KEY, "create_skill", name="me/own", description="Mine.", instructions="Run !`ls`.")
    _add_people(world)
    _add_proposals(world)


def _add_people(world):
    for name in ("lead", "leaver"):
        user = f"{name}@example.com"
        world.admin("members/put", user=user, teams=["engineering"], maintains=["engineering"])
        own = {"user": user, "follow_teams": True, "member_rights": True}
        world.admin("connections/create", name=name, key_hash=hash_key(f"{KEY}_{name}"), **own)
    world.admin("members/update", user="writer@example.com", admin=True)
    world.admin("members/suspend", user="leaver@example.com", suspended=True)
    role = {"team": "engineering", "agent": {"space": TEAM, "name": "code-reviewer"}}
    world.admin("sign_in/put", sign_in={"connection": {"tools": ["get_*"]}, "assignments": [role]})


def _add_proposals(world):
    """One that is approved and on trial, and one that a leaver's Agent became."""
    world.put("notes", "user:leaver@example.com")
    world.admin("review/set", spaces=[{"space": TEAM}])
    world.admin("members/hand_over", user="leaver@example.com", team="engineering")
    change = {"name": "engineering/code-reviewer", "expected_version": 1, "identity": "On trial."}
    id = world.tool(KEY, "update_agent", **change)["proposal"]
    world.admin("proposals/approve", LEAD, proposal=id, comment="Good.")
    world.admin("proposals/try", LEAD, proposal=id, percent=100)


def once_waiting(proposals):
    """Those that format 2 stored as versions that wait, and so did not list."""
    return [p for p in proposals if p["type"] in ("rules", "skills") and not p["deletes"]]


def answers(world):
    lists = "members/list connections/list audit/list proposals/list review/get sign_in/get"
    found = {name: world.admin(name) for name in ("accounts/get", *lists.split())}
    proposals = found["proposals/list"]["items"]
    proposals[:] = [each for each in proposals if each not in once_waiting(proposals)]
    for id in (proposal["id"] for proposal in proposals):
        shown = world.admin("proposals/get", LEAD, proposal=id)
        found[id] = {part: shown[part] for part in ("proposal", "comments", "definition")}
    for type in TYPES:
        for item in world.admin("content/list", type=type)["items"]:
            where = {"space": item["space"], "name": item["name"]}
            label = f"{type} {item['space']}/{item['name']}"
            found[label] = world.admin("content/history", type=type, **where)["items"]
            for version in (each["version"] for each in found[label]):
                stored = world.admin("content/get", type=type, version=version, **where)
                found[f"{label} {version}"] = stored
                if paths := [file["path"] for file in stored["definition"].get("files", ())]:
                    files = world.admin("skills/read", version=version, paths=paths, **where)
                    found[f"{label} {version} files"] = files
    found["bootstrap"] = world.bootstrap(KEY)
    found["rule_context"] = world.tool(KEY, "rule_context", names=["engineering/react"])
    found["skills/list"] = world.mcp(KEY, "skills/list")["skills"]
    for uri in (file["uri"] for skill in found["skills/list"] for file in skill["resources"]):
        found[uri] = read(world, KEY, uri).hex()
    return found
