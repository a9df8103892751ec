"""A kill or a full disk at any write loses nothing of the person's, and shows git no content."""

import json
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


@pytest.mark.parametrize("how", ["kill", "full"])
def test_a_cut_at_any_step_of_an_update_is_mended_by_the_next_start(world, desk, how, own_home):
    skills, exclude = desk.project / ".claude/skills", desk.project / ".git/info/exclude"

    def version(number):
        for name in ("plain", "mixed"):
            put_skill(world, name, files := dict.fromkeys(("a.txt", "b.txt"), b"v%d" % number))
        world.put(f"rule-{number}", type="rules", instructions="Private.")
        if number:
            world.admin("content/delete", type="rules", name=f"rule-{number - 1}")
        return {name: content.decode() for name, content in files.items()}

    old = version(0)
    write(exclude, "secret.env\n")
    write(desk.project / "secret.env", "Mine.")
    desk.run("connect", "claude-code")
    desk.commit()
    write(skills / "mixed/notes.md", "Mine.")
    for step in range(200):
        new = version(step + 1)
        write(skills / "mixed/a.txt", edit := f"Edit {step}.")
        ran = hook(desk, how, step)
        assert texts_in(skills / "plain") in (old, new, {})
        if (skills / "mixed/SKILL.md").exists():
            assert texts_in(skills / "mixed") in (old | {"a.txt": edit}, new)
        assert (skills / "mixed/notes.md").read_text() == "Mine."
        assert exclude.read_text().endswith("secret.env\n")
        assert desk.git("status", "--short") == ""
        assert how == "kill" or "correctness first" in ran.stdout

        told = desk.start().person.splitlines()
        assert [line for line in told if "mixed/a.txt was edited" not in line] == []
        assert texts_in(skills / "plain") == texts_in(skills / "mixed") == (old := new)
        assert desk.holding(edit, own_home)
        assert desk.always_on().count("Private.") == 1
        if ran.returncode == 0 and not ran.stderr:
            break
    assert 10 < step < 199


@pytest.mark.parametrize("how", ["kill", "full"])
def test_a_cut_at_any_step_of_a_first_sync_or_a_removal_shows_git_nothing(world, desk, how):
    put_skill(world, "pdf")
    world.put("safe", type="rules", instructions="Private.")
    write(desk.project / ".apistash.json", {"only": ["pdf"]})
    desk.commit()
    for step in range(200):
        desk.git("clean", "-fdxq")
        write(desk.project / ".git/info/exclude", "")
        ran = hook(desk, how, step)
        assert desk.git("status", "--short") == ""
        assert how == "kill" or "Private." in ran.stdout + desk.always_on()
        assert (desk.start().person, len(desk.holding("Do it."))) == ("", 1)
        if ran.returncode == 0 and not ran.stderr:
            break
    assert 10 < step < 199
    world.admin("connections/revoke", name="reader")
    while hook(desk, how, 1).returncode and (step := step - 1):
        assert desk.git("status", "--short") == ""
    assert desk.holding("Private.") == desk.holding("Do it.") == set()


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
