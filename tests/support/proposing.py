"""A team without review, with its lead, and people who may only propose."""

from functools import cache

from tests.support.world import EVERYTHING, World

TEAM, DEV, LEAD = "team:engineering", "dev@example.com", "lead@example.com"
STYLE = {"type": "rules", "space": TEAM, "name": "style"}
TEXT = "Use tabs.\n\nName things well.\nWrite tests.\n"
UPSTREAM = {"repository": "https://git.invalid/theirs", "commit": "a" * 40, "digest": "b" * 64}


@cache
def _company():
    world = World.with_examples()
    world.put("style", TEAM, "rules", instructions=TEXT, description="House style.")
    own = {"follow_teams": True, "capabilities": EVERYTHING}
    world.admin("members/put", user=LEAD, teams=["engineering"], maintains=["engineering"])
    world.connect("lead", user=LEAD, member_rights=True, **own)
    world.connect("dev", user=DEV, member_rights=True, **own)
    world.connect("plain", user=DEV, **own)
    for name, team in (("peer", "engineering"), ("outsider", "marketing")):
        world.admin("members/put", user=f"{name}@example.com", teams=[team])
        world.connect(name, user=f"{name}@example.com", member_rights=True, **own)
    return world.saved()


def company():
    """`dev` has a member's rights and `plain` has none. Both are dev@example.com's."""
    return World.holding(_company())


def suggest(world, who="dev", text="Use spaces.", **place):
    request = STYLE | place | {"definition": {"instructions": text}, "note": "Why."}
    return world.admin("proposals/create", who, **request)["proposal"]["id"]


def step(world, verb, who, id, **more):
    return world.admin(f"proposals/{verb}", who, proposal=id, **more)


def publish(world, id, who="lead"):
    for verb in ("approve", "publish"):
        step(world, verb, who, id)


def proposed(world):
    """The definition in the only open proposal."""
    [only] = world.admin("proposals/list")["items"]
    return step(world, "get", None, only["id"])["definition"]


def served(world, who="peer"):
    rules = world.bootstrap(who).get("rules", {"always_on": []})["always_on"]
    return {rule["name"]: rule["instructions"] for rule in rules}
