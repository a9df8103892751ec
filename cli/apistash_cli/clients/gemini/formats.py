"""Gemini CLI's subagents, skills and commands. It has no rule files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from apistash import Json
from apistash_cli.clients.formats import ARGUMENTS, Formats, Loads, Piece, given, shaped
from apistash_cli.text.toml import as_toml

# It has no escape. But it drops an empty command unasked, so one can stand inside a lookalike.
_NOTHING = "!{}"
_LOOKALIKE = re.compile(rf"[!@](?=[{{{ARGUMENTS}])|\{{(?=\{{args\}}\}})")
# An agent whose text has any other ${word} than these, which it fills in, fails as it starts.
_VARIABLE = re.compile(
    r"\$\{(?!(?:query|cliVersion|activeModel|today)\})(\w+)\}(?=(\w)?)", re.ASCII
)
_MARKS = {"shell": "!", "file": "@"}


class Gemini(Formats):
    name, title = "gemini", "Gemini CLI"
    folder = home_folder = ".gemini"
    home_variable = "GEMINI_CLI_HOME"
    loads = (Loads("agents", "agents", ".md"), Loads("prompts", "commands", ".toml"))
    instruction_files = ("GEMINI.md", "GEMINI.local.md")

    # It refuses a whole agent over one setting that it does not know.
    settings = {
        "agents": shaped((int, float), "temperature")
        | shaped(int, "max_turns", "timeout_mins")
        | shaped(str, "display_name")
        | {"kind": lambda kind: kind == "local"}
    }
    models = r"gemini-[a-z0-9.-]+"

    agent_file = "agents/{}.md"
    toml_text = {"prompts": "prompt"}
    display_name, most_turns = "display_name", "max_turns"
    tools = {
        "read": ("read_file", "read_many_files"),
        "find": ("glob", "list_directory"),
        "search": ("grep_search",),
        "edit": ("replace",),
        "write": ("write_file",),
        "shell": ("run_shell_command",),
        "fetch": ("web_fetch",),
        "web": ("google_web_search",),
    }
    tool_aliases = {"search_file_content": ("search",)}
    other_tools = r"mcp_(?!_)[\w*-]+"

    command_file = "commands/{}.toml"
    arguments = "{{args}}"

    def home(self) -> Path:
        return Path(os.environ.get(self.home_variable) or Path.home()) / self.home_folder

    def file_name(self, type: str, name: str, definition: Json | None = None) -> str:
        return super().file_name(type, name.replace(".", "-") if type == "agents" else name)

    def other_limits(self, type: str, settings: Json) -> list[str]:
        return given(settings, "timeout_mins")

    def agent_text(self, fields: Json, body: str) -> str:
        def respelt(found: re.Match[str]) -> str:
            """As a shell also reads it, or else as JavaScript does."""
            return f"${found[1]}" if found[1].isupper() and not found[2] else f"${{ {found[1]} }}"

        return super().agent_text(fields, _VARIABLE.sub(respelt, body))

    def pieces(self, text: str) -> Iterator[Piece]:
        words, at = "", 0
        while (found := re.compile(r"[!@]\{").search(text, at)) and (
            end := _closing(text, found.end())
        ):
            words += text[at : found.start()]
            if inside := text[found.end() : end - 1].strip():
                yield Piece("text", words)
                yield Piece("shell" if found[0] == "!{" else "file", inside)
                words = ""
            at = end
        yield Piece("text", words + text[at:])

    def spelled(self, piece: Piece) -> str | None:
        if piece.kind == "text":
            return _LOOKALIKE.sub(rf"\g<0>{_NOTHING}", piece.text)
        fits = _closing(f"{piece.text}}}", 0) == len(piece.text) + 1 and "@{" not in piece.text
        return f"{_MARKS[piece.kind]}{{{piece.text}}}" if fits else None

    def command_text(self, fields: Json, body: str) -> str:
        return as_toml(fields | {self.toml_text["prompts"]: body})


def _closing(text: str, start: int) -> int | None:
    """Just past the brace that closes the one before `start`."""
    depth = 1
    for brace in re.compile("[{}]").finditer(text, start):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return brace.end()
    return None


FORMATS = Gemini()
