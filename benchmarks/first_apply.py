"""Counts the HTTP requests of a first `apply` of 3,000 people and 3,500 items.

It exits with 1 if the target is missed.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from apistash import Json
from benchmarks import made_up
from benchmarks.rig import Rig, options_parser, run
from benchmarks.table import Row

PAGE = "workspace.md"
PEOPLE, TEAMS = 3_000, 150
ITEMS = {"agents": 2_000, "rules": 1_000, "skills": 500}


def workspace(folder: Path, share: int) -> Path:
    """Writes the account's file and its Skills, at one `share`th of the full size."""
    teams = [f"team-{number}" for number in range(TEAMS // share)]
    members = [
        {"user": f"person-{number}@example.com", "teams": [teams[number % len(teams)]]}
        for number in range(PEOPLE // share)
    ]
    file: Json = {"account": "example", "teams": teams, "members": members}
    file["skills"] = [{"folder": "skills/*"}]
    for item in made_up.items({type: count // share for type, count in ITEMS.items()}):
        if item.type == "skills":
            (skill := folder / "skills" / item.name).mkdir(parents=True)
            for name, text in item.skill_files.items():
                (skill / name).write_text(text)
        else:
            file.setdefault(item.type, []).append({"name": item.name} | item.put["definition"])
    (path := folder / "workspace.json").write_text(json.dumps(file))
    return path


def rows(rig: Rig, share: int) -> Iterator[Row]:
    command = [sys.executable, "-m", "apistash_cli", "apply", "--json"]
    command.append(str(workspace(rig.folder, share)))
    environment = {"PATH": os.environ["PATH"], "HOME": str(rig.folder), "APISTASH_URL": rig.url}
    environment["APISTASH_KEY"] = rig.world.operator_key

    def apply() -> tuple[int, int]:
        before = rig.requests
        ran = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
        return rig.requests - before, len(json.loads(ran.stdout)["changes"])

    requests, changes = apply()
    yield Row("Requests of a first `apply`", requests, 999)
    yield Row("Changes that it made", changes)
    yield Row("Entries in the audit log", len(rig.world.audit()))
    yield Row("Requests of a second `apply`, which changes nothing", apply()[0])


def main() -> None:
    options = options_parser(__doc__, PAGE).parse_args()
    run(partial(rows, share=50 if options.smoke else 1), options, PAGE)


if __name__ == "__main__":
    main()
