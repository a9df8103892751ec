"""A Codex agent's TOML file, as an Agent."""

import re
import tomllib
from pathlib import Path

from pydantic_core import to_jsonable_python

from apistash_cli.files.read import front_matter
from apistash_cli.files.read.agents import agent_from
from apistash_cli.files.read.source import MAX_FILE_BYTES, Source
from apistash_cli.system.failure import Failure

# Strings and comments. tomllib is slow on the rest, and quadratic in a dotted key's parts.
_TOML_TEXT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_DEEP_KEY = re.compile(r"(?:\.[\w \t-]*+){64}")


def has_instructions(file: Path) -> bool:
    return file.stat().st_size <= MAX_FILE_BYTES and b"developer_instructions" in file.read_bytes()


def codex_agent_from(file: Path, stem: str, text: str, split: bool) -> Source:
    structure = _TOML_TEXT.sub("", text)
    if len(structure) > front_matter.MAX_CHARACTERS or _DEEP_KEY.search(structure):
        raise Failure("its settings are over the limit of 64 KiB, or are nested too deeply")
    try:
        fields = to_jsonable_python(tomllib.loads(text), inf_nan_mode="strings")
    except (ValueError, RecursionError) as error:
        raise Failure(f"not valid TOML: {error}") from None
    if not isinstance(body := fields.pop("developer_instructions", None), str):
        raise Failure("has no developer_instructions")
    return agent_from(file, stem, fields, body, split)
