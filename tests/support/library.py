"""The example account, in which marketing lends things to the rest of the company."""

from tests.support import skills

MARKETING = "team:marketing"


def sync(world, who="assigned", **request):
    """`assigned` is dev@example.com's key, and is bound to engineering alone."""
    response = world.post("/v1/sync", who, request)
    assert response.status_code == 200, response.text
    return response.json()


def askable(world, who="assigned"):
    """Why each item that needs asking for does, by its ID."""
    items = sync(world, who, can_ask=True)["items"]
    return {f"{i['type']}:{i['name']}": i["when_asked"] for i in items if "when_asked" in i}


def share(world, type, name, space=MARKETING, by=None, **settings):
    return world.admin("content/set", by, type=type, space=space, name=name, **settings)


def lend(world, type, name, space=MARKETING, optional=True, **definition):
    request = {"type": type, "space": space, "name": name, "definition": definition}
    return world.admin("content/put", optional=optional, library=True, **request)


def lend_skill(world, name, description, body="Do it.", files=None, space=MARKETING, **settings):
    files = {"SKILL.md": skills.main_file(name, body, description)} | (files or {})
    skills.stage(world, name, files, space=space)
    definition = skills.definition(name, files)
    definition["front_matter"]["description"] = description
    request = {"type": "skills", "space": space, "name": name, "definition": definition}
    return world.admin("content/put", **request, **{"optional": True, "library": True} | settings)
