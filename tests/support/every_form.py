"""Every form of the dashboard, with what to type in it, in a world where each succeeds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from apistash.operations import ops
from tests.support.library import lend
from tests.support.skills import put_skill
from tests.support.visitor import HOME
from tests.support.webhooks import UNUSED_RECEIVER
from tests.support.world import World

TEAM = "team:engineering"
REVIEWER = {"type": "agents", "space": TEAM, "name": "code-reviewer"}
ITEM = f"type=agents&space={TEAM}&name=code-reviewer"
RULE = f"type=rules&space={TEAM}&name=style"
SKILL = "type=skills&space=organization&name=pdf"
GONE = {"type": "prompts", "name": "gone"}
VALUE = "a dummy value"
WRITER = "writer@example.com"


@cache
def _furniture():
    world = World.with_examples()
    old = world.admin("content/get", **REVIEWER)["definition"]
    world.put("code-reviewer", TEAM, **old | {"description": "Reviews."})
    world.admin("hosts/update", allow=["a.example"])
    world.admin("secrets/set", name="token", host="a.example", value=VALUE)
    world.put("ticket", type="tools", url="https://a.example/", headers={"a": "{{secret:token}}"})
    put_skill(world, "pdf", {"run.sh": b"echo 1\n"}, executable=["run.sh"])
    world.author(TEAM, types=["rules", "skills", "resources", "agents"])
    world.admin("members/invite", user=WRITER)
    styled = _agents_change(world)
    world.tool("writer", "create_resource", path="a.md", team="engineering", content="Text.")
    world.put("gone", type="prompts", template="Deleted.")
    world.admin("content/delete", **GONE)
    _webhook(world)
    lend(world, "prompts", "pitch", "organization", template="Sell it.")
    world.connect("dev", user="dev@example.com", member_rights=True, capabilities=["prompts"])
    world.admin("library/use", "dev", add=["nothing"])
    proposals = _proposals(world)
    return world.saved(), proposals | {"agents": styled}


def furnished():
    return World.holding(_furniture()[0])


def _proposals(world):
    """Their IDs: the operator's own, and an admin's that are open, approved and outdated."""

    def propose(name, by="administrator"):
        request = {"type": "prompts", "name": name, "definition": {"template": "New."}}
        return world.admin("content/put", by, propose=True, **request)["proposal"]

    world.put("outdated", type="prompts", template="Old.")
    ids = {name: propose(name) for name in ("open", "approved", "outdated")}
    world.put("outdated", type="prompts", template="Old.", description="Changed since.")
    world.admin("proposals/approve", proposal=ids["approved"])
    world.admin("proposals/try", "administrator", proposal=ids["approved"])
    return ids | {"own": propose("own", None)}


def _revision(name):
    """Another revision takes the place of the one that a page showed."""
    request = {"type": "prompts", "name": name, "definition": {"template": "Newer."}}
    return lambda world: world.admin("content/put", proposal=_furniture()[1][name], **request)


def _agents_change(world):
    world.put("style", TEAM, "rules", instructions="Old.")
    name = "engineering/style"
    change = {"name": name, "expected_version": 1, "instructions": "New."}
    return world.tool("writer", "update_rule", **change)["proposal"]


def agents_proposal():
    """The page of the change that `writer` made to a Rule."""
    return f"proposal?id={_furniture()[1]['agents']}"


# Each of these deletes a thing and makes another of its name, as much like it as can be.


def _item(type, space, name, make=None):
    def replace(world):
        where = {"type": type, "space": space, "name": name}
        versions = world.admin("content/history", **where)["items"][::-1]
        old = [world.admin("content/get", version=v["version"], **where) for v in versions]
        world.admin("content/delete", **where)
        for each in () if make else old:
            world.admin("content/put", definition=each["definition"], **where)
        return make and make(world)

    return replace


def _deleted(world):
    world.admin("content/purge", **GONE)
    world.put("gone", type="prompts", template="Deleted.")
    world.admin("content/delete", **GONE)


def _connection(world):
    world.admin("connections/revoke", name="pipeline")
    world.connect("pipeline", teams=["engineering"])


def _member(world):
    world.admin("members/delete", user=WRITER)
    world.admin("members/put", user=WRITER, teams=["marketing"])


def _team(world):
    world.admin("teams/delete", name="marketing", with_content=True)
    world.admin("teams/put", name="marketing")


def _secret(world):
    world.admin("secrets/set", name="token", host="a.example", value=VALUE)


def _webhook(world, name="news"):
    world.admin("webhooks/create", name=name, receiver=UNUSED_RECEIVER)


def _another_webhook(world):
    world.admin("webhooks/delete", name="news")
    _webhook(world)


def _taken(operation, **request):
    return lambda world: world.admin(operation, **request)


_agent = _item(**REVIEWER)
_rule = _item("rules", TEAM, "style", _agents_change)
_skill = _item("skills", "organization", "pdf", lambda w: put_skill(w, "pdf", {"run.sh": b"1"}))


@dataclass(frozen=True)
class Case:
    page: str
    do: str
    # The audit entry that it leaves.
    action: str
    typed: dict = field(default_factory=dict)
    # Hidden fields that tell it from the page's other forms.
    held: dict = field(default_factory=dict)
    # What its confirmation must say, if it has one.
    warns: str = ""
    # What a second admin does, after which it must be refused.
    overtake: Callable | None = None
    # The Connection whose key sends it, if not the operator's.
    by: str | None = None

    @property
    def key(self):
        (_, keys), _ = _furniture()
        return keys.get(self.by)

    @property
    def path(self):
        page = self.page.format(**_furniture()[1]) if "{" in self.page else self.page
        return page if page.startswith("/") else f"{HOME}/{page}"

    def entries(self, world):
        account = self.typed.get("account", "example")
        exists = any(a["account"] == account for a in world.api().pages(ops.accounts.list()))
        return [entry["action"] for entry in world.audit(account)] if exists else []


def _step(name, do, verb, typed=(), **more):
    page = f"proposal?id={{{name}}}"
    return Case(page, do, f"prompt.{verb}", dict(typed), overtake=_revision(name), **more)


_SECRET = {"host": "b.example", "secret": VALUE}
_ADDRESS = {"secret": UNUSED_RECEIVER["url"]}
FORMS = {
    "new account": Case(
        "/dashboard/accounts",
        "create",
        "account.create",
        {"account": "new"},
        overtake=_taken("accounts/put", account="new"),
    ),
    "plan": Case("plan", "save", "account.plan", {"agents": "2"}, warns="Agents: 5 of 2"),
    "new agent": Case(
        "new?type=agents",
        "save",
        "agent.create",
        {"name": "new", "identity": "New."},
        overtake=lambda world: world.put("new"),
    ),
    "new skill": Case(
        "new?type=skills", "save", "skill.create", {"name": "new", "description": "New."}
    ),
    "edit agent": Case(
        f"item/edit?{ITEM}", "save", "agent.update", {"identity": "Mine."}, overtake=_agent
    ),
    "edit rule": Case(
        f"item/edit?{RULE}", "save", "rule.update", {"globs": "*.py"}, overtake=_rule
    ),
    "edit file": Case(
        f"item/edit?{SKILL}&file=run.sh", "save", "skill.update", {"text": "2"}, overtake=_skill
    ),
    "rename": Case(
        f"item?{ITEM}", "rename", "agent.rename", {"new_name": "a"}, warns="apply", overtake=_agent
    ),
    "delete": Case(f"item?{ITEM}", "delete", "agent.delete", warns="assigned", overtake=_agent),
    "undelete": Case("deleted?type=prompts", "undelete", "prompt.undelete", overtake=_deleted),
    "purge": Case(
        "deleted?type=prompts", "purge", "prompt.purge", warns="erased", overtake=_deleted
    ),
    "hide": Case(f"item?{ITEM}", "expose", "agent.unexpose", warns="assigned", overtake=_agent),
    "share": Case(f"item?{ITEM}", "share", "agent.configure", overtake=_agent),
    "add to own list": Case("library", "add", "member.use", by="dev"),
    "take off own list": Case("library", "remove", "member.use", by="dev"),
    "switch": Case(
        "content",
        "expose",
        "agent.expose",
        held={"name": "draft"},
        overtake=_item("agents", "organization", "draft"),
    ),
    "roll back": Case(f"item/history?{ITEM}", "activate", "agent.activate", overtake=_agent),
    "approve": Case(
        f"item?type=resources&space={TEAM}&name=a.md",
        "approve",
        "resource.approve",
        overtake=_item("resources", TEAM, "a.md"),
    ),
    "keep hidden": Case(
        "review", "expose", "resource.configure", overtake=_item("resources", TEAM, "a.md")
    ),
    "propose": Case(
        "item/edit?type=prompts&space=organization&name=outdated",
        "save",
        "prompt.propose",
        {"template": "Mine.", "propose": ["on"]},
    ),
    "suggest": Case(
        "suggest?type=prompts&space=organization&name=outdated",
        "save",
        "prompt.propose",
        {"template": "Mine."},
    ),
    "revise": Case(
        "proposal/edit?id={open}",
        "save",
        "prompt.revise",
        {"template": "Mine."},
        overtake=_revision("open"),
    ),
    "comment": _step("open", "comment", "comment", {"comment": "Why?"}),
    "approve proposal": _step("open", "approve", "approve"),
    "reject proposal": _step("open", "reject", "reject", warns="erased for good"),
    "withdraw": _step("own", "withdraw", "withdraw", warns="erased for good"),
    "update": _step("outdated", "update", "revise"),
    "publish": _step("approved", "publish", "publish"),
    "bypass": _step("open", "bypass", "publish", {"reason": "Urgent."}),
    "try on a team": _step("approved", "trial", "try", held={"on": "team"}),
    "try on some": _step("approved", "trial", "try", {"percent": "5"}, held={"on": "percent"}),
    "stop trial": _step("approved", "trial", "stop_trial", held={"stop": "on"}),
    "require review": Case("review", "require", "account.review", {"approvals": "2"}),
    "new connection": Case(
        "connections/new",
        "save",
        "connection.create",
        {"name": "new"},
        overtake=lambda world: world.connect("new"),
    ),
    "edit connection": Case(
        "connection?name=pipeline",
        "save",
        "connection.update",
        {"tools": "*"},
        overtake=_connection,
    ),
    "rotate": Case("connection?name=pipeline", "rotate", "connection.rotate", overtake=_connection),
    "revoke": Case(
        "connection?name=pipeline",
        "revoke",
        "connection.revoke",
        warns="stops working",
        overtake=_connection,
    ),
    "new team": Case(
        "teams", "create", "team.create", {"name": "new"}, overtake=_taken("teams/put", name="new")
    ),
    "delete team": Case(
        "teams",
        "delete",
        "team.delete",
        held={"name": "marketing"},
        warns="launch-reviewer",
        overtake=_team,
    ),
    "new member": Case(
        "members",
        "add",
        "member.create",
        {"user": "new@example.com"},
        overtake=_taken("members/put", user="new@example.com"),
    ),
    "member's teams": Case(
        f"member?user={WRITER}",
        "save",
        "member.update",
        {"teams": ["legal"]},
        warns="no team",
        overtake=_member,
    ),
    "remove member": Case(
        f"member?user={WRITER}", "remove", "member.delete", warns="stranded", overtake=_member
    ),
    "suspend": Case(
        f"member?user={WRITER}", "suspend", "member.suspend", warns="stranded", overtake=_member
    ),
    "hand over": Case("member?user=dev@example.com", "hand_over", "agent.move", warns="scratch"),
    "invite": Case(f"member?user={WRITER}", "invite", "member.invite", overtake=_member),
    "end sign-in": Case(f"member?user={WRITER}", "end", "member.uninvite"),
    "allow host": Case("outbound", "allow", "account.hosts", {"host": "b.example"}),
    "remove host": Case("outbound", "remove", "account.hosts", warns="organization/ticket"),
    "new secret": Case(
        "outbound",
        "set",
        "secret.set",
        _SECRET | {"name": "new"},
        {"id": ""},
        overtake=_taken("secrets/set", name="new", host="a.example", value=VALUE),
    ),
    "rebind secret": Case(
        "outbound", "set", "secret.set", _SECRET, {"name": "token"}, "organization/ticket", _secret
    ),
    "delete secret": Case(
        "outbound", "delete", "secret.delete", warns="organization/ticket", overtake=_secret
    ),
    "new webhook": Case(
        "webhooks",
        "set",
        "webhook.create",
        _ADDRESS | {"name": "new"},
        {"id": ""},
        overtake=lambda world: _webhook(world, "new"),
    ),
    "webhook's address": Case(
        "webhooks", "set", "webhook.update", _ADDRESS, {"name": "news"}, overtake=_another_webhook
    ),
    "webhook's events": Case(
        "webhooks", "save", "webhook.update", {"events": ["audit"]}, overtake=_another_webhook
    ),
    "test webhook": Case("webhooks", "test", "webhook.test", overtake=_another_webhook),
    "delete webhook": Case(
        "webhooks", "delete", "webhook.delete", warns="are erased", overtake=_another_webhook
    ),
}
