"""Where a skill departs from the Agent Skills format. Strict clients may then pass it over."""

import re

from apistash import Json

FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")

_MOST_CHARACTERS = {"name": 64, "description": 1024, "compatibility": 500}


def departures(front_matter: Json) -> list[str]:
    found = [
        f"its {field} has {length:,} characters, and the Agent Skills format allows {most:,}"
        for field, most in _MOST_CHARACTERS.items()
        if (length := len(str(front_matter.get(field, "")))) > most
    ]
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", str(front_matter.get("name"))):
        found.append("the Agent Skills format allows only a-z, 0-9 and single hyphens in a name")
    if unknown := [field for field in front_matter if field not in FIELDS]:
        found.append(f"the Agent Skills format has no field {', '.join(unknown)}")
    return found
