"""Each real client in each place, once with committed files and once with apistash.

Whatever reached the model with files must reach it with apistash, exactly once, or else both the
person and `doctor` must be told why not. The results must be the table in docs/connect.md.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from apistash_cli.clients import setup
from tests.support import places
from tests.support.laptop import Laptop, write
from tests.support.places import COMMITTED, MANAGED_HOOKS_ONLY, MARKS, PUSHED, write_all
from tests.support.stand_in import text_of

DOCS = Path(__file__).parents[2] / "docs/connect.md"
NOT_SIGNED_IN = "A new home, not signed in"
NOT_ROLLED_OUT = "Managed hooks only, without `--system`"
# With files these two are no different from the places that they are variants of.
LIKE = {NOT_SIGNED_IN: "A new home", NOT_ROLLED_OUT: "Managed hooks only"}
CAUSES = {NOT_SIGNED_IN: "apistash login", NOT_ROLLED_OUT: "allows only managed hooks"}
LATE = {"subagent": "not yet subagents here", "Skill": "not yet listed here"}


def tour(client, folder, cache, files, prepare=lambda laptop, step, where: None):
    """Yields each place's name, a laptop, the folder to start in, and the folder that is trusted.

    `prepare` does what a person or IT would do for apistash at each step.
    """
    laptop, origin, tree = Laptop(folder / "home", **cache), folder / "shop", folder / "machine"
    write_all(origin, files | {"src/app.py": ""})
    laptop.git("init", cwd=origin)
    prepare(laptop, "log in", origin)
    prepare(laptop, "connect", origin)
    laptop.git("add", "-A", cwd=origin)
    laptop.git("commit", "-m", "Start", cwd=origin)
    yield "The root", laptop, origin, origin
    yield "A subfolder", laptop, origin / "src", origin
    yield "A new worktree", laptop, (worktree := places.worktree(laptop, origin)), worktree
    yield "A fresh clone", laptop, (clone := places.clone(laptop, origin)), clone
    yield "A moved folder", laptop, (moved := places.moved(clone)), moved

    other = Laptop(folder / "new-home", **cache)
    prepare(other, "log in", moved)
    yield "A new home", other, moved, moved

    write(tree / "etc/empty", "")
    other.manage(tree)
    if client in MANAGED_HOOKS_ONLY:
        write_all(tree, dict([MANAGED_HOOKS_ONLY[client]]))
        if not files:
            yield NOT_ROLLED_OUT, other, (clone := places.clone(other, origin, "second")), clone
    prepare(laptop, "roll out", tree)
    managed = Laptop(folder / "managed-home", **cache)
    managed.manage(tree)
    if not files:
        yield NOT_SIGNED_IN, managed, (clone := places.clone(managed, origin, "third")), clone
    prepare(managed, "log in", origin)
    yield "Managed hooks only", managed, (clone := places.clone(managed, origin, "last")), clone

    prepare(laptop, "go offline", origin)
    yield "Offline", laptop, origin, origin


def started(client, laptop, start, root):
    """How often each part is in the first request, that request, and what the person was shown."""
    verbose = ["--verbose", "--output-format", "stream-json"] if client == "claude-code" else []
    session = laptop.session(client, start, root=root, options=verbose)
    request = text_of(session.turns[0])
    counts = {part: request.count(mark) for part, mark in MARKS.items()}
    counts["Skill"] += request.count("- tally: (file")  # Codex can list one by its name alone
    return counts, request, session.said


def with_files(client, folder, cache):
    stops = tour(client, folder, cache, COMMITTED[client])
    return {place: started(client, *where)[0] for place, *where in stops}


def with_apistash(client, folder, cache, world, cli):
    write_all(folder / "content", PUSHED)
    cli("push", folder / "content")
    world.connect("ann", user="dev@example.com", capabilities=["agents", "prompts"])
    url = (server := world.served()).__enter__()

    def prepare(laptop, step, where):
        if step == "log in":
            laptop.run("apistash", "login", url, stdin=world.key("ann"))
        elif step == "connect":
            laptop.run("apistash", "connect", "--role", "engineer", cwd=where)
        elif step == "roll out":
            laptop.run("apistash", "connect", "--system", f"{url}/o/example", "--root", where)
        else:
            server.__exit__(None, None, None)

    results = {}
    try:
        for place, laptop, start, root in tour(client, folder, cache, {}, prepare):
            counts, request, said = started(client, laptop, start, root)
            doctor = ("apistash", "doctor", "--client", client, "--json")
            [report] = json.loads(laptop.run(*doctor, cwd=start, code=None))["clients"]
            results[place] = counts, request, said, report["problems"]
    finally:
        server.__exit__(None, None, None)
    return results


def verdict(place, files, counts, request, said, problems):
    """The table's word for one place, or else what went wrong there."""
    if max(counts.values()) > 1:
        return f"Arrived twice: {counts}"
    if all(counts[part] for part in files if files[part]):
        # On a busy machine, the server can also be too slow for the hook.
        if wrong := [each for each in problems if "last good copy" not in each]:
            return f"Arrived, but doctor says {wrong}"
        is_late = any(files[part] and heading in request for part, heading in LATE.items())
        return "Same¹" if is_late else "Same"
    if not ((cause := CAUSES.get(place)) and any(cause in each for each in problems)):
        return f"Only {counts} arrived, and doctor says {problems}"
    if cause in " ".join(said.split()):
        return "Told"
    return "Told²" if cause in request else "Only doctor tells"


def published(client):
    table = DOCS.read_text().partition("\n| Place |")[2].partition("\n\n")[0]
    titles, _, *rows = [[cell.strip() for cell in line.split("|")] for line in table.split("\n")]
    column = titles.index(setup.of(client).title) + 2
    return {row[1]: row[column] for row in rows if row[column] != "-"}


@pytest.mark.parametrize("client", COMMITTED)
def test_what_reaches_the_model_from_files_reaches_it_from_apistash(
    world, cli, tmp_path, shared_cache, client
):
    with ThreadPoolExecutor(1) as pool:
        baseline = pool.submit(with_files, client, tmp_path / "files", shared_cache)
        results = with_apistash(client, tmp_path / "apistash", shared_cache, world, cli)
        files = baseline.result()
    assert all(counts["role"] == counts["Rule"] == 1 for counts in files.values()), files
    verdicts = {
        place: verdict(place, files[LIKE.get(place, place)], *result)
        for place, result in results.items()
    }
    assert verdicts == published(client), verdicts
