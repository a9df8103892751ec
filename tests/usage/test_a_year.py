"""A year of usage for 2,000 items opens in a bounded number of requests."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from apistash.models.records.core import Head
from apistash.store import layout
from tests.support.feed import logged_at
from tests.support.visitor import Visitor

ITEMS, PEOPLE, DAYS, LOADS_A_DAY = 2_000, 300, 365, 200


def many_agents(world):
    """Copies one Agent's head, since 2,000 writes would take minutes."""
    world.put("copied")
    stored = next(i for _, i in world.items() if i["sk"]["S"].endswith(" copied"))
    head, ids = layout.decode(Head, stored), random.Random(1)
    heads = [head.but(id=ids.randbytes(12).hex(), name=f"agent-{n}") for n in range(ITEMS)]
    for each in heads:
        item = layout.address_of(each).key | layout.encode(each)
        world.stack.database.load("apistash-content", item)
    return heads


@pytest.mark.thorough
def test_a_year_for_2000_items_opens_in_a_bounded_number_of_requests(world, feed):
    heads, today, chance = many_agents(world), datetime.now(UTC), random.Random(2)
    account, loads, people = heads[0].space.account, Counter(), set()
    for days_ago in range(DAYS):
        person, given = f"{chance.randrange(PEOPLE):010}", chance.sample(heads, LOADS_A_DAY)
        loads.update(head.name for head in given)
        people.update((head.name, person) for head in given)
        loaded = [(head.id, 1, "") for head in given]
        feed.waiting.append(logged_at(today - timedelta(days_ago), account, person, loaded))
    feed.deliver()
    assert feed.fold() == {"folded": True}
    visitor, year = Visitor(world), (today - timedelta(DAYS)).isoformat()

    def requests(run):
        with world.wire.recording() as sent:
            answer = run()
        return answer, len(sent)

    rows, count = requests(lambda: world.admin("usage/list", since=year)["items"])
    assert count <= 30
    assert {row["name"]: row["loads"] for row in rows if row["loads"]} == loads
    assert sum(row["people"] for row in rows) == len(people)
    home, count = requests(lambda: visitor.read("?days=365"))
    assert count <= 45
    assert f"{DAYS * LOADS_A_DAY:,} loads" in home
    item = {"type": "agents", "name": "agent-7"}
    figures, count = requests(lambda: world.admin("usage/get", since=year, **item))
    assert count <= 15
    assert sum(period["loads"] for period in figures["periods"]) == loads["agent-7"] > 0
