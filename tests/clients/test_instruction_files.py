"""Where Claude Code's start-up instruction goes, in a repository with nested AGENTS.md files."""

import subprocess

from apistash_cli.clients import setup
from tests.support.files import write


def test_it_goes_in_a_rule_and_no_program_that_the_repository_names_is_run(tmp_path):
    root, ran = write(tmp_path / "project", {"web/AGENTS.md": "For the web."}), tmp_path / "ran"
    claude = setup.of("claude-code")

    def git(*arguments):
        subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True)

    git("init")
    assert claude.instruction_file(root) == root / "CLAUDE.md"
    git("add", ".")
    git("config", "core.fsmonitor", f"touch '{ran}'; false")
    assert claude.instruction_file(root) == root / ".claude/rules/apistash.md"
    assert not ran.exists()
    git("ls-files")
    assert ran.exists()
