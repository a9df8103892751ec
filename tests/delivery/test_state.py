"""A sync's `state`: when the server says `unchanged`, and what it reads to say so."""

import pytest

from tests.support.feed import feeding
from tests.support.library import MARKETING, lend, share, sync
from tests.support.team import TEAM, review, with_maintainers


@pytest.fixture
def furnished(world):
    world.put("safe", type="rules", instructions="Be safe.")
    world.put("fix", TEAM, "prompts", template="Fix it.")
    lend(world, "rules", "tone", instructions="Be brief.")
    return world


def cold(world, **request):
    """The answer of an instance that has just started, and the lists that it read."""
    world.stack.functions["DeliveryFunction"].idle.clear()
    with world.wire.recording() as sent:
        answer = sync(world, can_ask=True, **request)
    queries = (each.request for each in sent if each.operation == "Query")
    return answer, {q["ExpressionAttributeValues"][":pk"]["S"].partition("#")[2] for q in queries}


def test_a_cold_instance_reads_no_list_to_say_that_nothing_has_changed(furnished):
    first, lists = cold(furnished)
    assert lists == {"agents", "rules", "prompts"}
    again, lists = cold(furnished, state=first["state"])
    assert (again["status"], lists) == ("unchanged", set())


def test_it_reads_only_the_lists_of_what_it_must_count(furnished):
    first = sync(furnished, can_ask=True)

    def given(type, name):
        return {"type": type, "name": name, "version": 1}

    items = [given("agents", first["role"]["name"]), given("rules", "safe")]
    used = {"client": "codex", "items": [*items, given("rules", "marketing/tone")]}
    with feeding(furnished) as feed:
        again, lists = cold(furnished, state=first["state"], used=used)
        assert (again["status"], lists) == ("unchanged", {"rules"})
        assert list(feed.loads().values()) == [1, 1, 1]


SAFE, FIX = {"type": "rules", "name": "safe"}, {"type": "prompts", "space": TEAM, "name": "fix"}
CHANGES = {
    "a new version": lambda w: w.put("safe", type="rules", instructions="Be safer."),
    "a rename": lambda w: w.admin("content/rename", new_name="safer", **SAFE),
    "hiding": lambda w: w.admin("content/expose", exposed=False, **FIX),
    "optional": lambda w: w.admin("content/set", optional=True, **SAFE),
    "no longer lent": lambda w: share(w, "rules", "tone", library=False),
    "a lent version": lambda w: w.put("tone", MARKETING, "rules", instructions="Be kind."),
    "the lender goes": lambda w: w.admin("teams/delete", name="marketing", with_content=True),
    "leaving a team": lambda w: w.admin("connections/update", name="assigned", teams=[]),
    "the own list": lambda w: w.admin("library/use", "assigned", account=None, add=["a"]),
}


@pytest.mark.thorough
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_is_seen_at_once(furnished, change):
    state = sync(furnished, can_ask=True)["state"]
    change(furnished)
    answer = sync(furnished, can_ask=True, state=state)
    assert answer["status"] == "changed"
    again, lists = cold(furnished, state=answer["state"])
    assert (again["status"], lists) == ("unchanged", set())


def test_a_trial_changes_the_state_only_of_those_in_it_and_so_does_its_end(world, cli):
    world.put("safe", TEAM, "rules", instructions="Be safe.")
    with_maintainers(world, cli)
    world.connect("other", teams=["engineering"], capabilities=["agents"])
    review(world)

    def states():
        return [sync(world, who)["state"] for who in ("ann", "other")]

    def statuses(states):
        pairs = zip(("ann", "other"), states, strict=True)
        return [sync(world, who, state=state)["status"] for who, state in pairs]

    before = states()
    saved = {"type": "rules", "space": TEAM, "name": "safe"}
    id = world.admin("content/put", "ann", definition={"instructions": "New."}, **saved)["proposal"]
    world.admin("proposals/try", "ann", proposal=id)
    during = states()
    assert (statuses(before), during[1]) == (["changed", "unchanged"], before[1])
    assert statuses(during) == ["unchanged", "unchanged"]
    world.admin("proposals/approve", "bob", proposal=id)
    world.admin("proposals/publish", "ann", proposal=id)
    assert statuses(during) == ["changed", "changed"]
