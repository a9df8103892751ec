"""A Connection with a holder ends with that member, and has nothing else of theirs."""

import pytest

from tests.support.scim import DEV, Scim, op, works
from tests.support.world import refused

pytestmark = pytest.mark.thorough


def test_it_has_its_own_teams_and_none_of_its_holders_spaces_or_rights(world):
    world.admin("teams/put", name="web")
    world.admin("members/update", user=DEV, admin=True)
    for name, space in (("frontend", "team:web"), ("notes", f"user:{DEV}")):
        world.put(name, space, exposed=True)
    settings = {"teams": ["web"], "follow_teams": True, "member_rights": True}
    held = world.connect("held", holder=DEV, **settings)
    assert world.catalog(held) == world.catalog(world.connect("shared", **settings))
    assert "web/frontend" in world.catalog(held)
    assert "me/notes" in world.catalog(world.connect("own", user=DEV))
    assert world.admin("whoami", held, account=None)["role"] == "connection"
    with world.wire.recording() as sent:
        world.catalog(held)
    assert len(sent) == 1
    with refused("invalid_params"):
        world.connect("both", user=DEV, holder=DEV)


def test_it_stops_however_its_holder_leaves_and_each_warning_names_it(world, cli):
    held, freed = (world.connect(name, holder=DEV) for name in ("held", "freed"))
    cli("connections", "update", "freed", "--holder", "", "--yes")
    assert DEV in cli("connections", "show", "held").out
    user = (scim := Scim(world)).user(DEV)
    for active in (False, True):
        scim.patch(user, op("replace", "active", active))
        assert works(world, held) is active
    for operation, more in (("suspend", {"suspended": True}), ("delete", {"with_content": True})):
        world.admin("members/suspend", user=DEV, suspended=False)
        request = {"account": "example", "user": DEV} | more
        told = str(world.admin("impact", operation=f"members/{operation}", request=request))
        assert ("held" in told, "freed" in told) == (True, False)
        world.admin(f"members/{operation}", **request)
        assert (works(world, held), works(world, freed)) == (False, True)
    world.admin("members/put", user=DEV)
    assert not works(world, held)
    assert "Its holder" in world.admin("connections/explain", connection="held")["blocked"]
    with refused("invalid_params"):
        world.admin("connections/update", name="held", holder=None)


def test_a_sync_does_not_name_its_holders_teams(world):
    key = world.connect("held", holder=DEV, follow_teams=True)
    assert world.admin("members/get", user=DEV)["teams"]
    answer = world.post("/v1/sync", key, {"types": ["agents"]}).json()
    assert answer["about"]["teams_left_out"] == []


def test_a_members_key_cannot_be_given_a_holder_too(world):
    world.connect("own", user=DEV)
    with refused("invalid_params"):
        world.admin("connections/update", name="own", holder=DEV)
    assert world.admin("connections/update", name="own", holder=DEV, user=None)["changed"]
