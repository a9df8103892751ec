"""Decides which role a session gets, and which Rules join it. Pure."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from apistash_cli.laptop.sync.disk import Json


class Role(NamedTuple):
    # One of `bootstrap`'s, or "project_role_unavailable".
    status: str
    name: str = ""
    # The project's role, if the key's assignment has won over it.
    passed_over: str = ""


def role_for(manifest: Json, wanted: str, accepted: str | None) -> Role:
    """An assignment, even an unavailable one, wins until the person accepts the project's role."""
    assigned = Role(manifest["role"]["status"], manifest["role"].get("name", ""))
    if not wanted or assigned.status == "disabled" or wanted == assigned.name:
        return assigned
    if assigned.status != "selection_available" and accepted != acceptance(manifest, wanted):
        return assigned._replace(passed_over=wanted)
    visible = any((i["type"], i["name"]) == ("agents", wanted) for i in manifest["items"])
    return Role("selected" if visible else "project_role_unavailable", wanted)


def acceptance(manifest: Json, wanted: str) -> str:
    """Stands for one Connection's consent to one role, so that a changed role is asked anew."""
    return f"{manifest['account']} {manifest['connection']} {wanted}"


def joins(rule: Json, role: str) -> bool:
    patterns = rule.get("agents")
    return not patterns or (bool(role) and any(fnmatchcase(role, each) for each in patterns))


def is_always_on(rule: Json) -> bool:
    return not (rule.get("globs") or rule.get("load_when"))


def is_wanted(item: Json, only: tuple[str, ...]) -> bool:
    """Whether `--only` lets an item through. A pattern can start with a type: `skills:pdf*`."""
    names = (item["name"], f"{item['type']}:{item['name']}")
    return not only or any(fnmatchcase(name, pattern) for pattern in only for name in names)
