"""What a file's name and place say about it: its kind, its project, and the folder it governs."""

import os
import re
import tempfile
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

_SUFFIX = re.compile(r"(?i)(\.(agent|chatmode|instructions|prompt))?\.(md|markdown|mdc|toml)$")
_CLIENT_FOLDERS = (".claude", ".cursor", ".github", ".codex", ".gemini")
_CONTENT_FOLDERS = {"agents", "commands", "rules", "skills", "instructions", "prompts", "chatmodes"}
_WORKING_FOLDERS = re.compile(r"plans|projects|worktrees|agent-memory(-local)?|memor(y|ies)")
# A client loads these for the whole folder that they are in.
_FOLDER_INSTRUCTIONS = re.compile(
    r"(AGENTS|CLAUDE|GEMINI)(\.override|\.local)?\.md|copilot-instructions\.md"
)
_ABOUT_A_PROJECT = re.compile(
    r"(?i:readme|changelog|contributing|licen[cs]e|code_of_conduct|pull_request_template)\b.*"
    r"|[A-Z_]+\.md|_.*"
)
_NOT_FOR_AGENTS = {"docs", "templates", "test", "tests", "ISSUE_TEMPLATE"}
_CLUTTER = (".git", ".venv", "node_modules", "__pycache__", "__MACOSX", ".DS_Store")


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith(("._", ".#"))


def is_skill(file: Path) -> bool:
    return file.name.lower() == "skill.md" and (file.name == "SKILL.md" or "skills" in file.parts)


def repository_of(path: Path) -> Path | None:
    return next((each for each in path.parents if (each / ".git").exists()), None)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (with no '..', and no link followed)


@dataclass(frozen=True)
class Location:
    file: Path
    # The folder that was searched, or that holds the workspace file.
    root: Path | None = None
    # A file that was named is read whatever it looks like.
    named: bool = True

    @property
    def stem(self) -> str:
        return _SUFFIX.sub("", self.file.name)

    @cached_property
    def _repository(self) -> Path | None:
        # Dotfiles make a repository of a home, and sandboxes leave a .git in the temporary folder.
        found = repository_of(_absolute(self.file))
        return None if found in (Path.home(), Path(tempfile.gettempdir())) else found

    @cached_property
    def folders(self) -> tuple[str, ...]:
        """The names of the folders above it, from its git repository's own if it has one."""
        parent = _absolute(self.file).parent
        return parent.parts[len(self._repository.parts) - 1 if self._repository else 1 :]

    @property
    def folders_below_root(self) -> tuple[str, ...]:
        if self.root and _absolute(self.file).is_relative_to(_absolute(self.root)):
            return _absolute(self.file).parent.relative_to(_absolute(self.root)).parts
        return ()

    @cached_property
    def _client_folder(self) -> Path | None:
        nearby = _absolute(self.file).parents[: len(self.folders)]
        return next((each for each in nearby if each.name in _CLIENT_FOLDERS), None)

    @property
    def _in_client_folder(self) -> tuple[str, ...]:
        folder = self._client_folder
        return _absolute(self.file).parent.relative_to(folder).parts if folder else ()

    @property
    def _nearest_kind(self) -> str | None:
        kinds = ("agents", "commands", "rules")
        return next((each for each in reversed(self.folders[-3:]) if each in kinds), None)

    @property
    def is_folder_instructions(self) -> bool:
        return bool(_FOLDER_INSTRUCTIONS.fullmatch(self.file.name))

    @property
    def is_rule(self) -> bool:
        name = self.file.name.lower()
        if name == ".cursorrules" or name.endswith((".mdc", ".instructions.md")):
            return True
        if name.endswith((".agent.md", ".chatmode.md", ".prompt.md")):
            return False
        in_rules = self._in_client_folder[:1] == ("rules",) or self._nearest_kind == "rules"
        return in_rules or self.is_folder_instructions

    @property
    def needs_a_reason_to_apply(self) -> bool:
        """Cursor and Copilot apply a rule with no globs only on request. Others always do."""
        client = self._client_folder and self._client_folder.name
        return self.file.name.lower().endswith((".mdc", ".instructions.md")) or client == ".cursor"

    def namespace(self, has_name: bool) -> tuple[str, ...] | None:
        """A command's folders below `commands`. None if the file is no command."""
        inside = self._in_client_folder
        if inside[:1] == ("commands",):
            return inside[1:]
        if self.file.name.lower().endswith(".prompt.md"):
            return ()
        folders = inside if self._client_folder else self.folders
        if "commands" not in folders or self.stem == "README":
            return None
        below = folders[len(folders) - folders[::-1].index("commands") :]
        # An agent states its name, and a command seldom does.
        return None if ("agents" in below and has_name) or self.is_rule else below

    @property
    def governed(self) -> Path:
        """The folder to which a client applies a rule that is kept here."""
        if self._client_folder:
            return self._client_folder.parent
        return _absolute(self.file).parent

    @cached_property
    def project(self) -> Path:
        """Its git repository, or else the folder that was searched."""
        root = self._repository or (self.root and _absolute(self.root))
        return root if root and self.governed.is_relative_to(root) else self.governed

    @property
    def scope(self) -> str:
        """The part of the project that a rule is limited to, such as `web`. Empty for all."""
        if self._client_folder or self.is_folder_instructions or self.file.name == ".cursorrules":
            return "/".join(self.governed.relative_to(self.project).parts)
        return ""

    def why_passed_over(self) -> str | None:
        """Why a file that was found in a folder is no content, judged by its place alone."""
        if self.named:
            return None
        if self.stem == self.file.name != ".cursorrules":
            return "not an agent file"
        # The searched folder counts only as a client's: to name .claude/plans is to want them.
        searched = self.folders[-len(self.folders_below_root) - 1 :]
        working = any(
            outer in _CLIENT_FOLDERS and _WORKING_FOLDERS.fullmatch(inner)
            for outer, inner in pairwise(searched)
        )
        loose = (
            self._client_folder
            and self._client_folder.name in searched
            and self.file.name == f"{self.stem}.md"
            and _CONTENT_FOLDERS.isdisjoint(self._in_client_folder)
            and not self.is_folder_instructions
        )
        if working or loose or self.file.name.lower().endswith(".plan.md"):
            return "looks like a client's plan, memory or other note; name it to store it"
        return None

    @property
    def looks_like_documentation(self) -> bool:
        if self.named or self.file.name != f"{self.stem}.md":
            return False
        aside = _NOT_FOR_AGENTS.intersection(self.folders_below_root)
        about = _ABOUT_A_PROJECT.fullmatch(self.file.name)
        return bool(about or (aside and self._nearest_kind not in ("agents", "rules")))
