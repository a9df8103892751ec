"""Which folders are the top of a git working tree. git itself is the judge."""

import shutil
import subprocess

import pytest

from apistash_cli.files.desired import origin_of
from apistash_cli.system import project_file
from apistash_cli.system.git import ignored_in
from tests.support.files import write


def git(folder, *arguments):
    author = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    command = ["git", *author, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.strip()


def emptied(dot_git):
    shutil.rmtree(dot_git)
    dot_git.mkdir()


def with_linked_head(dot_git):
    (dot_git / "HEAD").unlink()
    (dot_git / "HEAD").symlink_to("refs/heads/main")


def kept_elsewhere(dot_git):
    git(dot_git.parent, "init", "--separate-git-dir", dot_git.parents[1] / "store")


# What is done to a new repository's .git, and whether it is still a repository then.
CHANGES = {
    "as it is": (lambda _: None, True),
    "detached": (lambda dot_git: (dot_git / "HEAD").write_text("a" * 40 + "\n"), True),
    "linked HEAD": (with_linked_head, True),
    "kept elsewhere": (kept_elsewhere, True),
    "empty": (emptied, False),
    "empty HEAD": (lambda dot_git: (dot_git / "HEAD").write_text(""), False),
    "no objects": (lambda dot_git: shutil.rmtree(dot_git / "objects"), False),
    "no refs": (lambda dot_git: shutil.rmtree(dot_git / "refs"), False),
}


@pytest.mark.parametrize(("change", "is_repository"), CHANGES.values(), ids=CHANGES)
def test_a_project_ends_where_git_says_that_its_repository_does(tmp_path, change, is_repository):
    files = {".apistash.json": "{}", "inner/a.md": "", "inner/b.md": "", ".gitignore": "b.md"}
    outer = write(tmp_path.resolve() / "outer", files)
    for folder in (outer, inner := outer / "inner"):
        git(folder, "init", "--template=")
    change(inner / ".git")
    assert git(inner, "rev-parse", "--show-toplevel") == str(inner if is_repository else outer)
    assert (project_file.locate(inner) is None) == is_repository
    assert origin_of(inner / "a.md") == ("inner/a.md" if is_repository else "outer/inner/a.md")
    assert ignored_in(inner) == (set() if is_repository else {inner / "b.md"})


@pytest.mark.parametrize(("text", "is_repository"), [("", False), ("gitdir: /gone\n", True)])
def test_a_file_marks_a_worktree_even_if_its_repository_is_out_of_reach(
    tmp_path, text, is_repository
):
    write(tmp_path, {".apistash.json": "{}", "inner/.git": text})
    assert (project_file.locate(tmp_path / "inner") is None) == is_repository
