"""A scheduled sweep reads a fixed amount, and still reaches every record in turn."""

import json
from datetime import timedelta

import pytest
import time_machine

from apistash.models.records.core import now
from apistash.services.upkeep.lapsed import RECORDS_PER_SWEEP
from tests.support.signing_in import Browser

pytestmark = pytest.mark.thorough


def sweep(world):
    """Returns how many requests a scheduled sweep made, and how many items it was sent."""
    with world.wire.recording() as sent:
        assert world.stack.invoke("ManageFunction", {"sweep": True}) == {"swept": True}
    return len(sent), sum(each.reply.count(b'"pk"') for each in sent)


def grow(world, numbers, account="example"):
    """Adds members, each with a sign-in, an open invitation and an Agent."""
    for number in numbers:
        user = f"person{number:03}@example.com"
        world.admin("members/put", account=account, user=user)
        Browser.invited(world, user, account)
        world.admin("members/invite", account=account, user=user)
        world.put(f"agent{number}", account=account)


def held(world, kind):
    items = [item for _, item in world.items() if item["pk"]["S"].endswith(f"#{kind}")]
    return [json.loads(item["data"]["S"]) for item in items]


def test_an_idle_sweeps_reads_do_not_grow_with_the_account(world):
    most = []
    for numbers in (range(RECORDS_PER_SWEEP + 5), range(100, 100 + RECORDS_PER_SWEEP)):
        grow(world, numbers)
        world.admin("sweep", account=None)  # whatever is done only once
        most.append([max(each) for each in zip(*(sweep(world) for _ in range(6)), strict=True)])
    assert most[1][0] <= most[0][0] + 5
    assert most[1][1] <= most[0][1] * 1.2
    assert max(requests for requests, _ in most) <= RECORDS_PER_SWEEP + 25


def test_successive_sweeps_reach_what_has_lapsed_behind_many_live_records(world):
    world.admin("accounts/put", account="last")
    with time_machine.travel(now() - timedelta(days=400)):
        grow(world, [999])
        grow(world, [999], "last")
    live = RECORDS_PER_SWEEP + 5
    grow(world, range(live))
    sweep(world)
    assert len(held(world, "sign-ins")) == live + 2
    for _ in range(3):
        sweep(world)
    left = [each["member"]["name"] for each in held(world, "sign-ins") + held(world, "tickets")]
    assert "person999@example.com" not in left
    assert (len(held(world, "sign-ins")), len(left) >= 2 * live) == (live, True)


def test_a_sweep_that_a_person_asks_for_reaches_everything_at_once(world):
    with time_machine.travel(now() - timedelta(days=400)):
        grow(world, [999])
    grow(world, range(RECORDS_PER_SWEEP + 5))
    world.admin("sweep", account=None)
    assert len(held(world, "sign-ins")) == RECORDS_PER_SWEEP + 5
