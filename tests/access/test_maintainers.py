"""Leaving a team ends maintaining it, however the member leaves."""

import pytest

DEV = "dev@example.com"


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("operation", "leaving"),
    [
        ("members/update", {"leave": ["engineering"]}),
        ("members/update", {"leave": ["engineering"], "maintains": ["engineering", "legal"]}),
        ("members/put", {"teams": ["legal"]}),
    ],
)
def test_a_lead_who_leaves_and_returns_is_a_plain_member(world, operation, leaving):
    world.admin("members/update", user=DEV, maintains=["engineering", "legal"])
    world.admin(operation, user=DEV, **leaving)
    assert world.audit()[0]["details"]["maintains"] == ["legal"]
    world.admin("members/update", user=DEV, join=["engineering"])
    assert world.admin("members/get", user=DEV)["maintains"] == ["legal"]
