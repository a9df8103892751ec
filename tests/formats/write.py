"""Writes the sample of the last of `RELEASES`, with this checkout's server and command."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from apistash_cli.remote.backups import write_backup
from tests.support import samples


def write(folder):
    *_, earlier, release = samples.RELEASES
    (sample := samples.SAMPLES / release).mkdir(exist_ok=True)
    with samples.data_folder(earlier, folder) as world:
        assert world.admin("sweep", account=None)["swept"]
        getattr(samples, f"add_for_{release.rpartition('.')[0].replace('.', '_')}")(world)
        answers = samples.answers(world, release).items()
        lines = (f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in answers)
        (sample / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        write_backup(world.api(), sample / "backup.jsonl", lambda _: None)
    with closing(sqlite3.connect(folder / "apistash.sqlite3")) as database:
        [version] = database.execute("PRAGMA user_version").fetchone()
        statements = [f"PRAGMA user_version = {version};", *database.iterdump()]
    (sample / "folder.sql").write_text("\n".join(statements) + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        write(Path(folder))
