"""Where each client keeps native files, and what it does with a hook. One row for each client."""

import os
from pathlib import Path
from typing import NamedTuple

# Claude Code turns a hook's text of over 10,000 characters into a preview, so it gets several.
PARTS, PART_LENGTH = 6, 9_800


class Layout(NamedTuple):
    client: str
    folder: str
    user_folder: str
    # The variable that moves the user's folder.
    home_variable: str
    agent_file: str
    # Where a rule with globs goes, if the client has such rules.
    rule_file: str | None
    # Where a Prompt goes. With none it becomes a skill that only a person can start.
    command_file: str | None
    # The most characters of context that one hook gives it.
    room: int = 120_000
    # The types whose files it reads after the hook has run, so that new ones work at once.
    reloads: tuple[str, ...] = ()
    # The clients whose subagents and skills it loads as well as its own.
    also_reads: tuple[str, ...] = ()

    def home(self) -> Path:
        moved = os.environ.get(self.home_variable)
        if moved and self.client != "gemini":
            return Path(moved)
        return Path(moved or Path.home()) / self.user_folder


LAYOUTS = {
    each.client: each
    for each in (
        Layout(
            "claude-code",
            ".claude",
            ".claude",
            "CLAUDE_CONFIG_DIR",
            "agents/{}.md",
            "rules/{}.md",
            "commands/{}.md",
            reloads=("rules", "skills", "prompts"),
        ),
        Layout("codex", ".codex", ".codex", "CODEX_HOME", "agents/{}.toml", None, None),
        Layout(
            "cursor",
            ".cursor",
            ".cursor",
            "",
            "agents/{}.md",
            "rules/{}.mdc",
            "commands/{}.md",
            also_reads=("claude-code", "codex"),
        ),
        Layout(
            "copilot",
            ".github",
            ".copilot",
            "COPILOT_HOME",
            "agents/{}.agent.md",
            "instructions/{}.instructions.md",
            None,
            also_reads=("claude-code",),
        ),
        Layout(
            "gemini",
            ".gemini",
            ".gemini",
            "GEMINI_CLI_HOME",
            "agents/{}.md",
            None,
            "commands/{}.toml",
        ),
    )
}
