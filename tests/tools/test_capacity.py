"""What counts against a plan, and the share of it that a private space gets."""

from apistash.models.keys import hash_key
from tests.support.world import refused


def test_a_private_space_cannot_use_up_the_catalog(world):
    writer = world.author("own")
    world.admin("accounts/put", plan={"catalog_bytes": 100_000})

    def create(n):
        return world.tool(
            writer, "create_agent", name=f"me/a{n}", identity="x", description="d" * 4000
        )

    for n in range(4):
        create(n)
    with refused("capacity_exceeded") as error:
        create(4)
    assert "This space may hold 20,000 bytes" in error["message"]
    assert world.put("shared", description="d" * 4000)["changed"]
    assert world.put("a4", "user:dev@example.com", description="d" * 4000)["changed"]


def test_every_version_counts_until_its_item_is_deleted(world):
    writer = world.author("own")
    world.admin("accounts/put", plan={"stored_bytes": 200 * 250_000})
    before = world.admin("accounts/get")["usage"]["stored_bytes"]
    world.tool(writer, "create_agent", name="me/a", identity="a" * 100_000)
    world.tool(writer, "update_agent", name="me/a", expected_version=1, identity="b" * 100_000)
    assert 200_000 < world.admin("accounts/get")["usage"]["stored_bytes"] - before < 205_000
    with refused("capacity_exceeded"):
        world.tool(writer, "update_agent", name="me/a", expected_version=2, identity="c" * 100_000)
    world.tool(writer, "delete_agent", name="me/a")
    assert world.admin("accounts/get")["usage"]["stored_bytes"] == before


def test_a_limit_that_a_plan_leaves_out_stays_as_it_is(world):
    before = world.admin("accounts/get")["limits"]
    world.admin("accounts/put", plan={"stored_bytes": 5_000_000, "teams": 9})
    assert not world.admin("accounts/put", plan={})["changed"]
    world.admin("accounts/put", plan={"agents": 50})
    changed = {"stored_bytes": 5_000_000, "teams": 9, "agents": 50}
    assert world.admin("accounts/get")["limits"] == before | changed


def test_a_connections_key_cannot_become_the_operators(world):
    with refused("invalid_params"):
        world.admin("operator/rotate", account=None, key_hash=hash_key(world.key("assigned")))
    assert world.admin("whoami", "assigned", account=None)["role"] == "connection"
