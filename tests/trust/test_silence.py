"""Changing what a caller cannot see changes no byte of its answers."""

import json
import random
import re
from contextlib import suppress
from hashlib import sha256
from itertools import product

import pytest

from tests.support import skills
from tests.support.library import lend, share
from tests.support.proposing import UPSTREAM, company
from tests.support.skills import main_file
from tests.support.world import Refused, World
from tests.trust.history import NOUNS, definition
from tests.trust.model import FINDABLE, REVIEWED, TYPES
from tests.trust.operations import TEAM, encoded

NAMES = ["a", "b", "draft"]
SYNCED = ["a", "marketing/a", "engineering/seen"]
LENT = "marketing/lent-one"
# The caller is a member of legal, but is not bound to it.
HIDDEN = ["team:marketing", "team:legal", "team:new", "user:writer@example.com"]


def answers(world):
    def call(tool, /, **arguments):
        return "tools/call", {"name": tool, "arguments": arguments}

    asked = [call("bootstrap", primary_agent=True), *(call(f"list_{n}s") for n in NOUNS.values())]
    asked += [(f"{type}/list", {}) for type in ("tools", "prompts", "resources", "skills")]
    asked += [("server/discover", {})]
    for prefix, root in (("", "organization"), ("marketing/", "team/marketing"), ("me/", "me")):
        name = f"{prefix}a"
        skill = f"skill://{'~' * bool(prefix)}{name}"
        asked += [
            call("bootstrap", primary_agent=False, agent_selection="named", agent=name),
            call("agent_context", agent=name, component_keys=["extra"]),
            call("get_agent", name=name),
            call("update_prompt", name=name, expected_version=1),
            call("delete_custom_tool", name=name),
            call("rule_context", names=[name]),
            call("get_rule", name=name),
            call("get_skill", name=name, path="SKILL.md"),
            call("update_rule", name=name, expected_version=1),
            ("skills/get", {"uri": f"{skill}/SKILL.md"}),
            ("resources/read", {"uri": f"{skill}/SKILL.md"}),
            ("resources/directory/read", {"uri": skill}),
            ("prompts/get", {"name": name}),
            ("resources/read", {"uri": f"apistash://{root}/a"}),
        ]
    asked += [call("create_resource", team=team, path="a", content="") for team in ("legal", "new")]
    asked += [call("rule_context", names=["engineering/seen"])]
    asked += [call("search", query=words) for words in ("one two", "a", "marketing", "approved")]
    asked += [call("fetch", id=f"{type}:{name}") for type in FINDABLE for name in (*SYNCED, LENT)]
    asked += [call(f"get_{NOUNS[type]}", name="engineering/seen") for type in REVIEWED]
    synced = {
        "sync": {},
        "sync/definitions": {
            "items": [{"type": type, "name": name} for type in REVIEWED for name in SYNCED]
        },
        "sync/files": {"skill": "marketing/a", "files": [sha256(main_file("a")).hexdigest()]},
    }
    file = {"type": "skills", "name": "marketing/a", "sha256": synced["sync/files"]["files"][0]}
    synced["sync/download"] = {"items": [*synced["sync/definitions"]["items"], file]}
    asking = [("sync", {"can_ask": True}), ("admin/library/search", {})]
    asking += [("admin/library/search", {"query": "one two"})]
    asking += [("admin/library/get", {"type": "agents", "name": n}) for n in (*SYNCED, LENT)]
    return [world.rpc("writer", method, params).content for method, params in asked] + [
        world.post(f"/v1/{path}", "writer", request).content
        for path, request in (*synced.items(), *asking)
    ]


def put(world, name, space, type, text="one", **settings):
    where = {"type": type, "name": name} | ({"space": space} if space else {})
    if type != "skills":
        return world.admin("content/put", definition=definition(type, text), **where, **settings)
    files = {"SKILL.md": main_file(name), "other": text.encode()}
    request = {"definition": skills.definition(name, files), "files": encoded(files), **settings}
    return world.admin("content/put", **where, **request)


@pytest.fixture(scope="module", params=["sees no Rule or Skill", "sees one of each"])
def start(request):
    """What a caller is offered depends on whether it sees any, so both must be silent."""
    world = World.with_examples()
    world.author("own", types=TYPES, assignment={"name": "draft"})
    world.author("organization", TEAM, name="colleague", types=TYPES, user="writer@example.com")
    world.admin("members/put", user="writer@example.com", teams=["engineering"])
    world.admin("accounts/put", account="other")
    world.admin("teams/put", account="other", name="legal")
    for type in REVIEWED if request.param == "sees one of each" else ():
        put(world, "seen", TEAM, type, "two")
    # They rank alike, so that a count of either word in what is hidden would change their order.
    for text in ("one", "two"):
        lend(world, "agents", f"lent-{text}", **definition("agents", text))
    return world, world.items(), answers(world)


def change_something_hidden(world, dice):
    type, name, text = dice.choice(TYPES), dice.choice(NAMES), dice.choice(["one", "two"])
    space = dice.choice([*HIDDEN, "organization", "organization"])
    item = {"type": type, "space": space, "name": name}
    exposed = space in HIDDEN and dice.random() < 0.7
    reviewed = dice.choice(REVIEWED)

    def by_a_model(verb, **arguments):
        fields = definition(reviewed, text) | {"instructions": "Not approved."}
        world.tool("colleague", f"{verb}_{NOUNS[reviewed]}", **arguments, **fields)

    def shared(account="example"):
        """In the library only if it is unexposed, or another account's."""
        lent = {"type": type, "name": "kept", "space": "team:legal", "account": account}
        put(world, "kept", "team:legal", type, text, exposed=account != "example", account=account)
        world.admin("content/set", library=True, **lent)

    proposed = {"type": "agents", "space": "team:marketing", "name": "lent-one", "propose": True}
    changes = [
        *[shared, lambda: shared("other")] * 2,
        lambda: world.admin("content/set", optional=True, **item),
        lambda: world.admin("content/put", definition={"identity": "Not approved."}, **proposed),
        *[lambda: put(world, name, space, type, text, exposed=exposed)] * 8,
        lambda: put(world, name, None, type, text, account="solo"),
        lambda: world.admin("content/delete", **item),
        lambda: world.admin("content/rename", new_name=dice.choice(NAMES), **item),
        lambda: world.admin("teams/put", name="new"),
        lambda: world.admin("teams/delete", name=dice.choice(["new", "legal"]), with_content=True),
        lambda: world.admin("members/put", user="writer@example.com", teams=["engineering"]),
        lambda: world.admin("connections/revoke", name="pipeline"),
        # In the caller's own sight, but staged or waiting for a person.
        lambda: skills.stage(world, dice.choice(["a", "seen"]), {"x": b"x"}, space=TEAM),
        lambda: by_a_model("create", name=name),
        lambda: world.admin(
            "proposals/create", "colleague", definition=definition(type, text), **item
        ),
        lambda: by_a_model("update", name="engineering/seen", expected_version=1),
        lambda: world.admin("content/reject", type=reviewed, space=TEAM, name="seen", version=2),
    ]
    with suppress(Refused):
        dice.choice(changes)()


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(4))
def test_hidden_changes_change_no_answer(start, seed):
    (world, items, before), dice = start, random.Random(seed)
    world.rewind(items)
    for _ in range(50):
        change_something_hidden(world, dice)
    assert len(world.items()) > len(items)
    assert answers(world) == before


@pytest.mark.thorough
def test_control_a_visible_item_of_any_type_changes_an_answer(start):
    world, items, before = start
    for type in TYPES:
        world.rewind(items)
        put(world, "a", "organization", type)
        assert answers(world) != before, type


@pytest.mark.thorough
def test_control_a_hidden_item_changes_an_answer_once_it_is_in_the_library(start):
    world, items, before = start
    world.rewind(items)
    put(world, "a", "team:marketing", "skills")
    assert answers(world) == before
    share(world, "skills", "a", library=True)
    assert answers(world) != before


@pytest.mark.thorough
def test_no_answer_holds_an_id_or_an_address(start):
    _, items, before = start
    ids = {
        item["pk"]["S"].removeprefix("space#") for _, item in items if item["sk"]["S"] == "header"
    }
    ids |= {item["sk"]["S"] for _, item in items if item["pk"]["S"].endswith("#pointers")}
    assert len(ids) > 10
    assert not any(
        secret in b"".join(before).decode() for secret in (*ids, "@example.com", '"draft"')
    )


def proposing(world, who):
    """All that somebody who may only propose is told, with IDs and times left out."""

    def ask(operation, /, **request):
        body = {"account": "example"} | request
        told.append(world.post(f"/v1/admin/{operation}", who, body).text)
        return json.loads(told[-1])

    told = []
    for type, space in product(
        ("agents", "skills"), ("organization", "team:marketing", "team:new")
    ):
        place, files = (
            {"type": type, "space": space, "name": "a"},
            {"SKILL.md": main_file("a", "Mine.")},
        )
        text = {"definition": skills.definition("a", files), "files": encoded(files)}
        text = text if type == "skills" else {"definition": {"identity": "Mine."}}
        ask("proposals/start", **place)
        ask("proposals/create", expected_version=1, **place, **text)
        if "proposal" in (made := ask("proposals/create", expected_version=0, **place, **text)):
            own = {"proposal": made["proposal"]["id"]}
            ask("proposals/create", **place, **text)
            ask("proposals/start", **place)
            ask("proposals/list")
            ask("impact", operation="proposals/withdraw", request=own)
            for verb in ("get", "update", "try", "publish", "withdraw", "get"):
                ask(f"proposals/{verb}", **own)
    return [re.sub(r'\b[0-9a-f]{8}-1\b|"20\d\d-[^"]*"', "", each) for each in told]


@pytest.mark.thorough
@pytest.mark.parametrize("who", ["plain", "dev"])
def test_proposing_shows_nothing_of_what_is_hidden(who):
    world = company()
    items, before = world.items(), proposing(world, who)
    for hide in (_hidden_items, _colleagues_proposals):
        world.rewind(items)
        hide(world)
        assert proposing(world, who) == before, hide
    world.rewind(items)
    put(world, "a", "organization", "agents")
    assert proposing(world, who) != before  # the control


def _hidden_items(world):
    world.admin("teams/put", name="new")
    for type, text in product(("agents", "skills"), ("one", "two")):
        put(world, "a", "organization", type, text, exposed=False)
        put(world, "a", "team:marketing", type, text)
    hidden = {"type": "agents", "name": "a", "definition": {"identity": "Fetched."}}
    world.admin("content/put", exposed=False, upstream=UPSTREAM, **hidden)


def _colleagues_proposals(world):
    for type in ("agents", "skills"):
        put(world, "a", "organization", type, propose=True)
