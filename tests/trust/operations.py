"""Every operation, as one request to a world in which it succeeds."""

import base64
from datetime import UTC, datetime, timedelta

import time_machine

from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.space import Space
from tests.support import plugins, skills
from tests.support.evaluating import report
from tests.support.webhooks import UNUSED_RECEIVER
from tests.support.world import EVERYTHING, Refused, World

TEAM = "team:engineering"
REVIEWER = "engineering/code-reviewer"
ITEM = {"type": "agents", "space": TEAM, "name": "code-reviewer"}
RESOURCE = {"path": "a.md", "team": "engineering"}
TOOL = {"name": "engineering/a"}
RULE = {"type": "rules", "space": TEAM, "name": "a"}
PROPOSED = {"type": "prompts", "space": TEAM, "name": "proposed"}
GONE = {"type": "prompts", "space": TEAM, "name": "gone"}
SKILL = {"space": TEAM, "name": "a"}
SKILL_URI = "skill://~engineering/a"
PLUGIN, PLUGIN_FILES = {"type": "plugins", **SKILL}, plugins.manifest("a") | plugins.hooks("old")
NEW_SKILL = {"SKILL.md": skills.main_file("a", "New.")}


def furnished():
    """The examples, with one of each type in a team, and `writer`, an admin who may change them."""
    world = World.with_examples()
    assignment, types = {"space": TEAM, "name": "code-reviewer"}, [*EVERYTHING, "rules", "skills"]
    world.author(TEAM, types=types, assignment=assignment, admin=True)
    for publishing in (publish, publish_rules, publish_skill):
        publishing(world, "old")
    world.tool("writer", "update_rule", expected_version=1, instructions="This waits.", **TOOL)
    skills.stage(world, "a", NEW_SKILL, space=TEAM)
    world.admin("secrets/set", name="token", host="localhost", value="a dummy value")
    world.put("gone", TEAM, "prompts", template="Deleted.")
    world.admin("content/delete", **GONE)
    world.admin("webhooks/create", name="news", receiver=UNUSED_RECEIVER)
    plugins.put_plugin(world, "a", PLUGIN_FILES, space=TEAM)
    open_proposals(world)
    return world


def open_proposals(world):
    """Somebody else's, which is approved and on trial, and `writer`'s own, which is outdated."""
    world.admin("review/set", spaces=[{"space": "team:legal"}])
    world.put("proposed", TEAM, "prompts", template="One.")
    own = propose(world, "writer", template="One.", description="Proposed.")
    world.put("proposed", TEAM, "prompts", template="Two.")
    theirs = propose(world, None, template="Three.")
    world.admin("proposals/approve", world.connect("approver", admin=True), proposal=theirs)
    world.admin("proposals/try", proposal=theirs, percent=1)
    world.proposals = {"own": own, "theirs": theirs}


def propose(world, by, name="proposed", **definition):
    request = PROPOSED | {"name": name, "definition": definition, "propose": True}
    return world.admin("content/put", by, **request)["proposal"]


def publish(world, text, name="a"):
    component = {"key": "migrations", "load_when": text, "instructions": text}
    definition = {"identity": text, "description": text, "components": [component]}
    world.admin("content/put", definition=definition, note=text, **ITEM)
    world.put(name, TEAM, description=text)
    world.put(name, TEAM, "prompts", template=text, description=text)
    world.put(f"{name}.md", TEAM, "resources", content=text, description=text)
    world.put(name, TEAM, "tools", url=f"https://{text}.invalid/", description=text)


def publish_rules(world, text):
    world.put("a", TEAM, "rules", instructions=text, description=text, load_when=text)
    world.put("always", TEAM, "rules", instructions=text)


def publish_skill(world, text):
    files = {"SKILL.md": skills.main_file("a", text, text), f"{text}.txt": text.encode()}
    definition = skills.definition("a", files)
    definition["front_matter"]["description"] = text
    world.admin("content/put", type="skills", definition=definition, files=encoded(files), **SKILL)


def encoded(files):
    return [base64.b64encode(content).decode() for content in files.values()]


def sweep_later(world):
    """Late enough that the sweep stops waiting for writes that were begun and never finished."""
    with time_machine.travel(datetime.now(UTC) + timedelta(days=2)):
        assert world.admin("sweep", account=None)["swept"]


def tool(tool, /, **arguments):
    return lambda world: world.tool("writer", tool, **arguments)


def method(method, /, **params):
    return lambda world: world.mcp("writer", method, **params)


def admin(operation, /, by="writer", **request):
    return lambda world: world.admin(operation, by, **request)


def on_proposal(verb, whose="theirs", /, **request):
    operation = f"proposals/{verb}"
    return lambda world: world.admin(
        operation, "writer", proposal=world.proposals[whose], **request
    )


def sync(path, /, **request):
    def call(world):
        answer = world.post(f"/v1/{path}", "writer", request).json()
        if "error" in answer:
            raise Refused(answer["error"])
        return answer

    return call


def read_main_file(world):
    answer = world.admin("skills/read", "writer", paths=["SKILL.md"], **SKILL)
    return answer and answer | {"texts": [base64.b64decode(f["content"]) for f in answer["files"]]}


def stage_files(world):
    """Levels `changed`, which is false if a lost reply made the server try again."""
    answer = world.admin("skills/stage", "writer", files=encoded({"a": b"a", "b": b"b"}), **SKILL)
    return answer and answer | {"changed": False}


RULE_READS = {
    "bootstrap's Rules": tool("bootstrap", primary_agent=False, agent_selection="none"),
    "rule_context": tool("rule_context", names=[TOOL["name"]]),
    "list_rules": tool("list_rules"),
}
SKILL_READS = {
    "get_skill": tool("get_skill", path="SKILL.md", **TOOL),
    "skills/list": method("skills/list"),
    "skills/get": method("skills/get", uri=f"{SKILL_URI}/SKILL.md"),
    "a Skill's folder": method("resources/directory/read", uri=SKILL_URI),
    "a Skill's file": method("resources/read", uri=f"{SKILL_URI}/SKILL.md"),
}
READS = {
    **RULE_READS,
    **SKILL_READS,
    "sync": sync("sync"),
    "sync/definitions": sync("sync/definitions", items=[{"type": "agents", **TOOL}]),
    "bootstrap": tool("bootstrap", primary_agent=True),
    "named": tool("bootstrap", primary_agent=False, agent_selection="named", agent=REVIEWER),
    "agent_context": tool("agent_context", agent=REVIEWER, component_keys=["migrations"]),
    "search": tool("search", query="reviewer"),
    "fetch": tool("fetch", id=f"agents:{REVIEWER}"),
    "list_agents": tool("list_agents"),
    "get_agent": tool("get_agent", name=REVIEWER),
    "get_agent at a version": tool("get_agent", version=1, **TOOL),
    "get_prompt": tool("get_prompt", **TOOL),
    "get_resource": tool("get_resource", **RESOURCE),
    "list_custom_tools": tool("list_custom_tools"),
    "tools/list": method("tools/list"),
    "prompts/list": method("prompts/list"),
    "prompts/get": method("prompts/get", **TOOL),
    "resources/list": method("resources/list"),
    "resources/read": method("resources/read", uri="apistash://team/engineering/a.md"),
}
# Its host is not allowed, so it makes every read and then sends nothing.
CUSTOM_CALL = tool(mcp_name(Space.labelled(TEAM), "a"))

ADMIN_READS = {
    "accounts/get": admin("accounts/get"),
    "teams/list": admin("teams/list"),
    "members/list": admin("members/list"),
    "connections/list": admin("connections/list"),
    "connections/explain": admin("connections/explain", connection="assigned"),
    "content/list": admin("content/list", type="agents"),
    "content/deleted": admin("content/deleted"),
    "content/get": admin("content/get", **ITEM),
    "content/history": admin("content/history", **ITEM),
    "content/diff": admin("content/diff", **ITEM),
    "content/assignees": admin("content/assignees", **ITEM),
    "content/joined": admin("content/joined", **ITEM),
    "skills/read": read_main_file,
    "secrets/list": admin("secrets/list"),
    "webhooks/list": admin("webhooks/list"),
    "audit/list": admin("audit/list"),
    "review/get": admin("review/get"),
    "proposals/list": admin("proposals/list"),
    "proposals/get": on_proposal("get"),
    "proposals/start": admin("proposals/start", type="agents", name="draft"),
}

WRITES = {
    "create_agent": tool("create_agent", name="engineering/new", identity="x"),
    "update_agent": tool("update_agent", name=REVIEWER, expected_version=2, identity="x"),
    "rename_agent": tool("rename_agent", name=REVIEWER, new_name="engineering/new"),
    "activate_agent_version": tool("activate_agent_version", name=REVIEWER, version=1),
    "delete_agent": tool("delete_agent", name=REVIEWER),
    "create_prompt": tool("create_prompt", name="engineering/new", template="x"),
    "update_resource": tool("update_resource", expected_version=1, content="x", **RESOURCE),
    "update_custom_tool": tool("update_custom_tool", expected_version=1, description="x", **TOOL),
    "delete_custom_tool": tool("delete_custom_tool", **TOOL),
    "create_rule": tool("create_rule", name="engineering/new", instructions="x"),
    "update_skill": tool("update_skill", expected_version=1, instructions="x", **TOOL),
    "delete_skill": tool("delete_skill", **TOOL),
    "skills/stage": stage_files,
    "content/put of a Skill": admin(
        "content/put", type="skills", definition=skills.definition("a", NEW_SKILL), **SKILL
    ),
    "content/rename of a Skill": admin("content/rename", type="skills", new_name="new", **SKILL),
    "content/put of a Plugin": admin(
        "content/put", **PLUGIN, **plugins.request(PLUGIN_FILES | plugins.hooks("new"))
    ),
    "content/rename of a Plugin": admin("content/rename", new_name="new", **PLUGIN),
    "content/approve": admin("content/approve", version=2, **RULE),
    "content/reject": admin("content/reject", version=2, **RULE),
    "accounts/put": admin("accounts/put", None, account="new"),
    "teams/put": admin("teams/put", name="new"),
    "teams/delete": admin("teams/delete", name="marketing", with_content=True),
    "members/put": admin("members/put", user="new@example.com", teams=["legal"]),
    "members/update": admin("members/update", user="writer@example.com", join=["legal"]),
    "members/delete": admin("members/delete", user="writer@example.com"),
    "members/suspend": admin("members/suspend", user="writer@example.com", suspended=True),
    "members/hand_over": admin("members/hand_over", user="dev@example.com", team="engineering"),
    "members/hand_over to review": admin("members/hand_over", user="dev@example.com", team="legal"),
    "review/set": admin("review/set", spaces=[{"space": TEAM, "approvals": 2}]),
    "content/put of a proposal": admin(
        "content/put", definition={"identity": "x"}, propose=True, **ITEM
    ),
    "content/put of a revision": admin(
        "content/put", definition={"template": "x"}, propose=True, **PROPOSED
    ),
    "proposals/create": admin("proposals/create", definition={"identity": "x"}, **ITEM),
    "proposals/create of a suggestion": admin(
        "proposals/create", "assigned", definition={"identity": "x"}, **ITEM
    ),
    "proposals/comment": on_proposal("comment", comment="Why?"),
    "proposals/attach_evaluation": on_proposal("attach_evaluation", report=report()),
    "proposals/approve": on_proposal("approve"),
    "proposals/reject": on_proposal("reject"),
    "proposals/withdraw": on_proposal("withdraw", "own"),
    "proposals/update": on_proposal("update", "own"),
    "proposals/publish": on_proposal("publish"),
    "proposals/try": on_proposal("try", team="engineering"),
    "proposals/try, to stop": on_proposal("try", stop=True),
    "connections/create": admin("connections/create", name="new", key_hash="0" * 64),
    "connections/update": admin("connections/update", name="pipeline", teams=["legal"]),
    "connections/rotate": admin("connections/rotate", name="pipeline", key_hash="0" * 64),
    "connections/revoke": admin("connections/revoke", name="pipeline"),
    "content/put": admin("content/put", definition={"identity": "x"}, **ITEM),
    "content/activate": admin("content/activate", version=1, **ITEM),
    "content/rename": admin("content/rename", new_name="new", **ITEM),
    "content/expose": admin("content/expose", exposed=False, **ITEM),
    "content/set": admin("content/set", optional=True, library=True, **ITEM),
    "library/use": admin("library/use", add=["marketing/*"]),
    "content/delete": admin("content/delete", **ITEM),
    "content/delete with proposals": admin("content/delete", purge=True, **PROPOSED),
    "content/delete as a proposal": admin("content/delete", propose=True, **ITEM),
    "content/undelete": admin("content/undelete", **GONE),
    "content/purge": admin("content/purge", **GONE),
    "sign_in/put": admin("sign_in/put", sign_in={"connection": {"tools": ["*"]}}),
    "hosts/update": admin("hosts/update", allow=["localhost"]),
    "secrets/set": admin("secrets/set", name="token", host="other.invalid", value="a dummy value"),
    "secrets/delete": admin("secrets/delete", name="token"),
    "webhooks/create": admin("webhooks/create", name="new", receiver=UNUSED_RECEIVER),
    "webhooks/update": admin("webhooks/update", name="news", receiver=UNUSED_RECEIVER),
    "webhooks/delete": admin("webhooks/delete", name="news"),
    "accounts/delete": admin("accounts/delete", None, account="solo"),
}
