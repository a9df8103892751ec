"""A kill or a full disk at any write loses nothing of the person's, and shows git no content."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.laptop import write
from tests.support.skills import put_skill

pytestmark = pytest.mark.thorough

# Runs the hook, which goes wrong at its Nth change below a folder. A kill leaves no time to clean
# up, and comes just after a file is opened, or else just before the change. A full disk stays full.
CUT = """
import errno, os, sys
how, folder, left = sys.argv.pop(), sys.argv.pop(), int(sys.argv.pop())
def cut(event, given):
    global left
    opens = event == "open" and given[2] & (os.O_WRONLY | os.O_RDWR)
    takes_room = opens or event == "os.mkdir"
    if not (takes_room or how == "kill" and event in ("os.rename", "os.remove")):
        return
    if left is None or not str(given[0]).startswith(folder) or (left := left - 1) >= 0:
        return
    was, left = left, None
    if opens and os.path.isdir(os.path.dirname(given[0])):
        os.close(os.open(given[0], given[2]))
    if how == "kill":
        os._exit(9)
    left = was
    if not os.path.isdir(given[0]):
        sys.stderr.write("full")
        raise OSError(errno.ENOSPC, "No space left on device")
sys.addaudithook(cut)
from apistash_cli.entry import main
main()
"""


def hook(desk, how, step, folder=None):
    command = [sys.executable, "-c", CUT, "hook", "claude-code", "--from", "project"]
    command += [str(step), str(folder or desk.project), how]
    ran = subprocess.run(command, cwd=desk.project, input="{}", capture_output=True, text=True)
    assert ran.returncode in (0, 9), ran.stderr
    return ran


def texts_in(folder):
    return {path.name: path.read_text() for path in folder.glob("*.txt")}


def cuts(desk, how, own_home, tmp_path):
    """Yields after a cut at each step in turn, each from the state that the laptop has now."""
    folders = {each: tmp_path / f"saved-{n}" for n, each in enumerate([desk.project, own_home])}
    for folder, saved in folders.items():
        shutil.copytree(folder, saved)
    for step in range(200):
        ran = hook(desk, how, step)
        assert desk.git("status", "--short") == ""
        yield ran
        if ran.returncode == 0 and not ran.stderr:
            assert step > 3
            return
        for folder, saved in folders.items():
            shutil.rmtree(folder)
            shutil.copytree(saved, folder)
    pytest.fail("the hook never came to its end")


@pytest.fixture
def project(world, desk):
    """Connected, and with few files, since each one adds steps."""
    world.admin("connections/update", name="reader", assignment=None)
    world.put("old", type="rules", instructions="Private.")
    for name in ("plain", "mixed"):
        put_skill(world, name, {"a.txt": b"old"})
    write(desk.project / ".git/info/exclude", "secret.env\n")
    write(desk.project / "secret.env", "Mine.")
    write(desk.project / ".apistash.json", {"only": ["skills:*"]})
    desk.commit()
    return desk.project


@pytest.mark.parametrize("how", ["kill", "full"])
def test_a_cut_at_any_step_of_an_update_is_mended_by_the_next_start(
    world, desk, project, how, own_home, tmp_path
):
    desk.start()
    plain, mixed = project / ".claude/skills/plain", project / ".claude/skills/mixed"
    write(mixed / "notes.md", "Mine.")
    write(mixed / "a.txt", "My edit.")
    new = {"a.txt": "new", "b.txt": "new"}
    for skill in (plain, mixed):
        put_skill(world, skill.name, dict.fromkeys(new, b"new"))
    world.put("new", type="rules", instructions="Private.")
    world.admin("content/delete", type="rules", name="old")
    for ran in cuts(desk, how, own_home, tmp_path):
        assert texts_in(plain) in ({"a.txt": "old"}, new, {})
        assert texts_in(mixed) in ({"a.txt": "My edit."}, new) or not (mixed / "SKILL.md").exists()
        assert (mixed / "notes.md").read_text() == "Mine."
        assert (project / ".git/info/exclude").read_text().endswith("secret.env\n")
        assert how == "kill" or "Private." in ran.stdout + desk.always_on()

        told = desk.start().person.splitlines()
        assert [line for line in told if "mixed/a.txt was edited" not in line] == []
        assert texts_in(plain) == texts_in(mixed) == new
        assert (bool(desk.holding("My edit.", own_home)), desk.always_on()) == (True, "Private.\n")


@pytest.mark.parametrize("how", ["kill", "full"])
def test_a_cut_at_any_step_of_a_first_sync_is_mended(world, desk, project, how, own_home, tmp_path):
    world.admin("content/delete", type="skills", name="mixed")
    for ran in cuts(desk, how, own_home, tmp_path):
        assert how == "kill" or "Private." in ran.stdout + desk.always_on()
        assert (desk.start().person, len(desk.holding("Do it."))) == ("", 1)


def test_a_kill_at_any_step_of_a_removal_is_mended(world, desk, project, own_home, tmp_path):
    world.admin("content/delete", type="skills", name="mixed")
    desk.start()
    world.admin("connections/revoke", name="reader")
    for _ in cuts(desk, "kill", own_home, tmp_path):
        desk.start()
        assert desk.holding("Private.", project, own_home) | desk.holding("Do it.") == set()


@pytest.mark.parametrize("state", ["unchanged", "changed", "never synced"])
def test_a_full_home_still_gets_the_role(world, desk, own_home, state):
    write(desk.project / ".apistash.json", "{}")
    if state != "never synced":
        desk.start()
    if state == "changed":
        world.put("code-reviewer", "team:engineering", identity="Newly, correctness first.")
    ran = hook(desk, "full", 0, own_home)
    reply = json.loads(ran.stdout)
    assert ran.stderr
    assert "correctness first" in (told := reply["hookSpecificOutput"]["additionalContext"])
    assert ("Newly" in told) == (state == "changed")
    assert ("No space left" in reply.get("systemMessage", "")) == (state != "unchanged")
    assert "None" not in reply.get("systemMessage", "")
