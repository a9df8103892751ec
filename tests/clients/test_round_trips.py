"""A file that is pushed, and sent back to the client that it was written for, means what it meant.

The files are written and compared with PyYAML and tomlkit, so no code of ours judges itself.
"""

import codecs
import tempfile
from pathlib import Path

import pytest
import tomlkit
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from apistash_cli.clients import formats, registry
from apistash_cli.clients.formats import Item
from apistash_cli.clients.translate.items import write
from apistash_cli.files.read.find import find
from tests.support import files
from tests.support.client_files import meaning

# Where each client's documentation says to keep an item named a.
PATHS = {
    "claude-code": ["agents/a.md", "rules/a.md", "commands/a.md"],
    "codex": ["agents/a.toml", "prompts/a.md"],
    "copilot": ["agents/a.agent.md", "instructions/a.instructions.md", "prompts/a.prompt.md"],
    "cursor": ["agents/a.md", "rules/a.mdc", "commands/a.md"],
    "gemini": ["agents/a.md", "commands/a.toml"],
    "opencode": ["agents/a.md", "commands/a.md"],
}
CASES = [(c, path) for c, paths in PATHS.items() for path in (*paths, "skills/a/SKILL.md")]

WORDS = st.lists(st.sampled_from(["Fix", "é", ": ", " #1", "'", '"', "---", "\\", "*"]), max_size=4)
TEXT = WORDS.map(lambda words: f"A{''.join(words)}z")
VALUES = st.recursive(
    TEXT | st.booleans() | st.integers(0, 9) | st.sampled_from([0.5, "no", "1", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
# Every client's settings go into every client's files, beside some that no client has yet.
SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "tools": st.sampled_from(
            ["Read, Bash(git:*)", ["read_file", "mcp_db_q"], ["search", "a/b"]]
        ),
        "model": st.sampled_from(["opus", "gpt-5", "gemini-3", "acme/large", "Next One"]),
        "sandbox_mode": st.just("read-only"),
        "permission": st.just({"bash": {"*": "ask"}}),
        "maxTurns": st.just(3),
        "agent": st.sampled_from(["ask", "Test Writer"]),
        "novel": VALUES,
        "x-next": VALUES,
    },
)
LINES = ["Do it.", "## Part", "$ARGUMENTS", "$1", "{{args}}", "!`ls`", "!{ls}", "@{a}", "`@a.md`"]
LINES += ["${input:x}", "---", '"""', "a\\b", "  indented", "```\ncode\n```", "レシピ"]
BODIES = st.lists(st.sampled_from(LINES), max_size=5).map(lambda x: "\n\n".join(["Start.", *x]))
GLOBS = st.lists(st.sampled_from(["src/**", "**/*.ts", "Makefile"]), max_size=2, unique=True)


@st.composite
def typed(draw, client, path):
    """A file's bytes as somebody saved it, and its meaning."""
    fields, body = {"description": draw(TEXT)} | draw(SETTINGS), draw(BODIES)
    kind, head = path.partition("/")[0], ""
    if kind in ("agents", "skills"):
        fields["name"] = draw(st.sampled_from(["a", "A"])) if kind == "agents" else "a"
    if kind in ("rules", "instructions"):
        globs = draw(GLOBS)
        if client == "claude-code":
            fields |= {"paths": globs} if globs else {}
        elif client == "copilot":
            fields |= {"applyTo": ",".join(globs)} if globs else {}
        else:
            head = f"globs: {','.join(globs)}\n"
            fields["alwaysApply"] = not globs and draw(st.booleans())
    if path.endswith(".toml"):
        text = tomlkit.dumps(
            {"prompt" if kind == "commands" else "developer_instructions": body} | fields
        )
    else:
        block = yaml.safe_dump(
            fields, allow_unicode=draw(st.booleans()), sort_keys=draw(st.booleans())
        )
        text = f"---\n{head}{block}---\n{body}\n"
    saved = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode()
    return draw(st.sampled_from([b"", codecs.BOM_UTF8])) + saved, meaning(path, text)


def sent_back(client, path, content):
    adapter = formats.of(client)
    with tempfile.TemporaryDirectory() as folder:
        files.write(Path(folder, adapter.folder), {path: content})
        found = find([Path(folder)])
    assert (found.failed, found.skipped) == ([], [])
    [source] = found.sources
    # As the server stores it and gives it back.
    definition = type(source.definition).join(*source.definition.split()).as_json()
    name = adapter.file_name(source.type, source.name, definition)
    # A sync gives these as skills, which is all that Codex and Copilot's CLI still load.
    place = "export" if path.startswith("prompts/") else "project"
    return write(adapter, Item(source.type, name, definition, place, read=lambda _: content))


def check(client, path, data):
    content, meant = data.draw(typed(client, path))
    result = sent_back(client, path, content)
    back = result.files[path].content or content
    got = meaning(path, back.decode("utf-8-sig").replace("\r\n", "\n"))
    if (client, meant.get("name")) == ("gemini", "A"):  # it takes only a slug for a name
        meant |= {"name": "a", "display_name": "A"}
    if (client, path, len(meant)) == ("cursor", "commands/a.md", 2):  # all of it is the prompt
        del meant["description"]
    assert got == meant
    assert [each for each in result.lost if "left out" in each] == []


def test_every_client_is_tried():
    assert PATHS.keys() == registry.PACKAGES.keys()


@pytest.mark.parametrize(("client", "path"), CASES)
@settings(max_examples=5)
@given(data=st.data())
def test_a_file_means_what_it_meant(client, path, data):
    check(client, path, data)


@pytest.mark.thorough
@pytest.mark.parametrize(("client", "path"), CASES)
@settings(max_examples=60)
@given(data=st.data())
def test_many_more_files_do(client, path, data):
    check(client, path, data)
