"""What a file's name and place say about it: its client, its type, and the folder it governs."""

import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

from apistash_cli.clients import formats
from apistash_cli.clients.formats import Formats
from apistash_cli.system.project_file import is_checkout_top

SHARED = "lies beside skills, and is stored with each one that refers to it"

_PLAIN_ENDINGS = (".md", ".markdown", ".toml")
# The folders by which a collection or a plugin, which is no client's folder, sorts its files.
_KINDS = ("agents", "commands", "rules")
_CONTENT_FOLDERS = {*_KINDS, "skills", "instructions", "prompts", "chatmodes"}
_WORKING_FOLDERS = re.compile(r"plans|projects|worktrees|agent-memory(-local)?|memor(y|ies)")
_ABOUT_A_FOLDER = re.compile(
    r"(?i:readme|changelog|contributing|licen[cs]e|code_of_conduct|pull_request_template)\b.*|_.*"
)
_NOT_FOR_AGENTS = {"docs", "templates", "test", "tests", "ISSUE_TEMPLATE"}
_CLUTTER = (".git", ".venv", "node_modules", "__pycache__", "__MACOSX", ".DS_Store")


def is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith(("._", ".#"))


def is_skill(file: Path) -> bool:
    """Whether this is a skill's main file.

    A skill.md in lower case may be an agent, so it must lie under skills/ or name its folder.
    """
    if file.name.lower() != "skill.md":
        return False
    if file.stem == "SKILL" or "skills" in file.parts:
        return True
    own_name = rf"""(?m)^name: *["']?{re.escape(file.absolute().parent.name)}["']?\s*$"""
    if not file.is_file() or file.is_symlink():
        return False
    with file.open(errors="replace") as text:
        return bool(re.search(own_name, text.read(4096)))


def repository_of(path: Path) -> Path | None:
    return next(filter(is_checkout_top, path.parents), None)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (with no '..', and no link followed)


@lru_cache(maxsize=256)
def _owner(folder: Path) -> Formats | None:
    """The client whose folder this is, in a project or in a home."""
    path = folder.as_posix()
    owners = (c for c in formats.every() if path.endswith((f"/{c.folder}", f"/{c.home_folder}")))
    return next(owners, None)


@dataclass(frozen=True)
class Location:
    file: Path
    # The folder that was searched, or that holds the workspace file.
    root: Path | None = None
    # A file that was named is read whatever it looks like.
    named: bool = True
    # What git ignores in the searched folder, so that git is not started again for each skill.
    ignored: frozenset[Path] | None = None

    @cached_property
    def _ending(self) -> tuple[str, Formats] | None:
        """An ending that only one client's files have, such as .mdc."""
        name = self.file.name.lower()
        return next(((e, c) for c in formats.every() for e in c.endings if name.endswith(e)), None)

    @property
    def stem(self) -> str:
        name = self.file.name
        endings = (self._ending[0],) if self._ending else _PLAIN_ENDINGS
        return next((name[: -len(each)] for each in endings if name.lower().endswith(each)), name)

    @cached_property
    def _repository(self) -> Path | None:
        # A home that is kept in git, for its dotfiles, is no project.
        found = repository_of(_absolute(self.file))
        return None if found == Path.home() else found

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
        return next(filter(_owner, _absolute(self.file).parents[: len(self.folders)]), None)

    @cached_property
    def _in_client_folder(self) -> tuple[str, ...]:
        folder = self._client_folder
        return _absolute(self.file).parent.relative_to(folder).parts if folder else ()

    @property
    def _nearest_kind(self) -> str | None:
        return next((each for each in reversed(self.folders[-3:]) if each in _KINDS), None)

    @cached_property
    def _instructed(self) -> Formats | None:
        return next((c for c in formats.every() if self.file.name in c.instruction_files), None)

    @cached_property
    def client(self) -> Formats | None:
        """The client that it was written for, if its name or its place says."""
        if self._ending:
            return self._ending[1]
        return (self._client_folder and _owner(self._client_folder)) or self._instructed

    @cached_property
    def loaded_as(self) -> str | None:
        """The type as which a client loads it from where it is, if one does."""
        owner, name = self._client_folder and _owner(self._client_folder), self.file.name.lower()
        for each in owner.loads if owner else ():
            if self._in_client_folder[:1] == (each.folder,) and name.endswith(each.ending):
                return None if each.type == "agents" and self._instructed else each.type
        return None

    def type(self, has_name: bool) -> str:
        """Agents, rules or prompts. `has_name` says whether its front matter gives a name."""
        if self._ending and self._in_client_folder[:1] != ("commands",):
            return self._ending[1].endings[self._ending[0]]
        if self.loaded_as:
            return self.loaded_as
        in_rules = self._in_client_folder[:1] == ("rules",) or self._nearest_kind == "rules"
        if self._in_client_folder[:1] != ("commands",) and (in_rules or self._instructed):
            return "rules"
        below = self._below_commands
        # An agent states its name, and a command seldom does.
        is_agent = below is None or ("agents" in below and has_name) or self.stem == "README"
        return "agents" if is_agent else "prompts"

    @property
    def _below_commands(self) -> tuple[str, ...] | None:
        folders = self._in_client_folder if self._client_folder else self.folders
        if "commands" not in folders:
            return None
        return folders[len(folders) - folders[::-1].index("commands") :]

    @property
    def namespace(self) -> tuple[str, ...]:
        """The folders that are part of a command's name."""
        inside = self._in_client_folder
        if inside[:1] == ("commands",) or (self.loaded_as == "prompts" and not self._ending):
            return inside[1:]
        return () if self._ending else self._below_commands or ()

    @property
    def is_plainly_a_command(self) -> bool:
        kinds = [each for each in self.folders[-3:] if each in ("agents", "commands")]
        return self.type(False) == "prompts" and (bool(self._ending) or kinds[-1:] == ["commands"])

    @property
    def is_folder_instructions(self) -> bool:
        """Whether a client applies it to the whole folder that it is in, as it does AGENTS.md."""
        return self._instructed is not None

    @property
    def needs_a_reason_to_apply(self) -> bool:
        """Whether its client applies a rule with no globs only when it is chosen."""
        if self.client is None or not self.client.rules_wait:
            return False
        own = {(each.folder,) for each in self.client.loads if each.type == "rules"}
        return bool(self._ending) or self._in_client_folder[:1] in own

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
        if self._client_folder or self._instructed:
            return "/".join(self.governed.relative_to(self.project).parts)
        return ""

    def why_passed_over(self) -> str | None:
        """Why a file that was found in a folder is no content, judged by its place alone."""
        if self.named:
            return None
        if self.stem == self.file.name and not self._instructed:
            return "not an agent file"
        # Folders above the searched one do not count, so `push .claude/plans` takes the plans.
        searched = self.folders[-len(self.folders_below_root) - 1 :]
        working = any(
            _owner(Path("/", outer)) and _WORKING_FOLDERS.fullmatch(inner)
            for outer, inner in pairwise(searched)
        )
        loose = (
            self._client_folder
            and self._client_folder.name in searched
            and self.file.name == f"{self.stem}.md"
            and _CONTENT_FOLDERS.isdisjoint(self._in_client_folder)
            and not self._instructed
        )
        plan = self.file.name.lower().endswith(".plan.md") and not self._nearest_kind
        if working or ((loose or plan) and not self.loaded_as):
            return "looks like a client's plan, memory or other note; name it to store it"
        is_among_skills = any(a[0] == "." and b == "skills" for a, b in pairwise(self.folders))
        return (
            SHARED if is_among_skills and not (self._nearest_kind or is_skill(self.file)) else None
        )

    @property
    def looks_like_documentation(self) -> bool:
        """Whether its name or place suggests documentation. A description overrides that."""
        if self.named or self.file.name != f"{self.stem}.md" or self.stem == "RULE":
            return False
        if self.loaded_as not in (None, "agents"):
            return False
        kind = self._nearest_kind
        aside = _NOT_FOR_AGENTS.intersection(self.folders_below_root) or self._is_beside_skills
        shouts = re.fullmatch(r"[A-Z_]+\.md", self.file.name) and kind != "rules"
        about = shouts or _ABOUT_A_FOLDER.fullmatch(self.file.name)
        return bool(about or (aside and kind not in ("agents", "rules")))

    @property
    def _is_beside_skills(self) -> bool:
        nearby = _absolute(self.file).parents[: min(len(self.folders), 3)]
        return any(each.name == "skills" and any(each.glob("*/SKILL.md")) for each in nearby)
