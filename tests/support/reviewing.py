"""A team whose changes are reviewed, with its people."""

from functools import cache

from tests.support.world import EVERYTHING, World

TEAM, ROLE = "team:engineering", "engineering/role"
PLACE = {"type": "agents", "space": TEAM, "name": "role"}
ITEM = f"type=agents&space={TEAM}&name=role"
ALL_TYPES = ["agents", "rules", "skills", "prompts", "resources", "tools"]


@cache
def _team():
    world = World.with_examples()
    world.put("role", TEAM, identity="Old.", description="Old.")
    for name, maintains in (("ann", ["engineering"]), ("bob", ["engineering"]), ("cy", [])):
        user = f"{name}@example.com"
        world.admin("members/put", user=user, teams=["engineering"], maintains=maintains)
        world.author(TEAM, name=name, types=ALL_TYPES, user=user, member_rights=True)
    world.connect("colleague", teams=["engineering"], capabilities=EVERYTHING)
    world.admin("review/set", spaces=[{"space": TEAM}])
    return world.saved()


def reviewed():
    """`ann` and `bob` maintain the team, and `cy` is in it. Each one's key can also write."""
    return World.holding(_team())


def propose(world, who="ann", expected_version=1, **fields):
    """As that person's agent would. Returns the proposal's ID."""
    fields = {"name": ROLE, "expected_version": expected_version} | (fields or {"identity": "New."})
    return world.tool(who, "update_agent", **fields)["proposal"]


def identity(world, who="colleague"):
    return world.bootstrap(who, ROLE)["agent"]["behavior"]["identity"]
