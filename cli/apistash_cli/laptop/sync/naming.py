"""Gives each item the name of its native file. Pure."""

import re
from collections import Counter

from apistash_cli.laptop.sync.disk import Json, short_id
from apistash_cli.laptop.sync.layouts import Layout

MAX_LENGTH = 64  # of a skill's name, in the Agent Skills format
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def with_local_names(items: list[Json], earlier: list[Json], layout: Layout) -> list[Json]:
    """Sets each item's `local` name.

    An organization's item keeps its name. Another's does too unless two want it, and is then
    qualified as TEAM-NAME. It keeps the name that it had, unless the organization takes that.
    """
    had = {(item["type"], item["name"]): item["local"] for item in earlier}
    wanted = Counter((_group(item), _bare(item, layout)) for item in items)
    taken: set[tuple[str, str]] = set()

    def turn(item: Json) -> tuple[bool, bool, bool, bool]:
        renamed = _bare(item, layout) != item["name"].rpartition("/")[2]
        is_new = (item["type"], item["name"]) not in had
        return (
            "/" in item["name"],
            "/" in item["name"] and is_new,
            renamed,
            item["type"] != "skills",
        )

    for item in sorted(items, key=turn):
        group, bare = _group(item), _bare(item, layout)
        qualified = _fitted(item["name"].replace("/", "-"), item, layout)
        names = [bare] if "/" not in item["name"] or wanted[group, bare] == 1 else []
        if "/" in item["name"] and (kept := had.get((item["type"], item["name"]))):
            names.insert(0, kept)
        names += [qualified] if wanted[group, qualified] == 0 else []
        names.append(_hashed(qualified, item["type"], item["name"]))
        item["local"] = next(name for name in names if (group, name) not in taken)
        taken.add((group, item["local"]))
    return items


def file_name(name: str) -> str:
    """A name that is one plain file on every system, changed only if it must be."""
    plain = re.sub(r"[^a-z0-9._-]|^\W|\.$|^$", "-", name)
    return plain if plain == name and not _DEVICE.fullmatch(name) else _hashed(plain, name)


def is_safe_path(path: str) -> bool:
    """Whether a Skill's path stays inside its folder, on every system."""
    return all(
        part
        and not re.search(r'[\x00-\x1f\\:*?"<>|]|[. ]$', part)
        and not _DEVICE.fullmatch(part)
        and part.lower() != ".git"
        for part in path.split("/")
    )


def _group(item: Json) -> str:
    """Skills and Prompts are both started as /NAME, so they share their names."""
    return "skills" if item["type"] == "prompts" else str(item["type"])


def _bare(item: Json, layout: Layout) -> str:
    return _fitted(item["name"].rpartition("/")[2], item, layout)


def _fitted(name: str, item: Json, layout: Layout) -> str:
    if layout.client == "gemini" and item["type"] == "agents":
        name = name.replace(".", "-")
    if len(name) > MAX_LENGTH and _group(item) == "skills":
        return _hashed(file_name(name), name)
    return file_name(name)


def _hashed(name: str, *source: str) -> str:
    return f"{name.replace('.', '-')[: MAX_LENGTH - 7]}-{short_id(*source)[:6]}".lstrip("-")
