"""The project's own parsers, on random and on hostile input, under a cap on time and memory."""

import json
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apistash.access.rules import split_name
from apistash.analysis import lint
from apistash.models import NAME
from apistash.models.errors import Refusal
from apistash_cli.files.read import front_matter, native
from apistash_cli.files.read.agents import agent_from
from apistash_cli.system.failure import Failure
from apistash_cli.text import jsonc, yaml_tree
from apistash_cli.text.names import key_for, name_for
from tests.support.world import META, MODERN, World

resource = pytest.importorskip("resource")

CPU_SECONDS, MORE_BYTES = 120, 2**31

FINITE = st.floats(allow_nan=False, allow_infinity=False)  # JSON has no others
SCALARS = st.none() | st.booleans() | st.integers() | FINITE | st.text(max_size=8)
FIELDS = [
    "name",
    "arguments",
    "cursor",
    "uri",
    "agent",
    "primary_agent",
    "component_keys",
    "path",
    "content",
    "template",
]
WORDS = ["bootstrap", "agent_context", "get_agent", "create_resource", "custom_a", "me/scratch"]
JSON = st.recursive(
    SCALARS | st.sampled_from([*WORDS, "apistash://me/%ff", "YWZ0ZXIgIGE="]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=8,
)
METHODS = "tools/call tools/list prompts/get prompts/list resources/read resources/list initialize"
PIECES = [
    *("---\n", "\n", " ", "\t", "name: ", "description: ", "globs: ", "user: ", "'", '"', "[", "]"),
    *("{", "}", "*a", "&a ", "!", "#", "## Examples\n", "### ", "```\n", "> ", "- ", "<example>"),
    *("apistash: 1\n", "```yaml component\n", "key: a\n", "\\ud800", "é", "\x85", "\x01", "1", "|"),
]
FILES = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@pytest.fixture(autouse=True)
def capped():
    """Against a hang or a blow-up. It is far above what any of these needs."""
    signal.signal(signal.SIGPROF, lambda *_: pytest.fail("over the cap on time"))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    limits = resource.getrlimit(resource.RLIMIT_AS)
    with suppress(FileNotFoundError):  # only Linux has this file, or enforces the limit
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + MORE_BYTES, limits[1]))
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.fixture(scope="module")
def world():
    world = World.with_examples()
    world.author("own")
    return world


@settings(max_examples=200)
@given(
    method=st.sampled_from(METHODS.split()),
    params=st.dictionaries(st.sampled_from(FIELDS[:4]), JSON),
    damage=st.dictionaries(
        st.sampled_from(["jsonrpc", "id", "method", "params"]), JSON, max_size=1
    ),
    modern=st.booleans(),
    cut=st.none() | st.none() | st.integers(0, 60),
)
@pytest.mark.thorough
def test_any_message_gets_a_protocol_answer(world, method, params, damage, modern, cut):
    headers = {"mcp-protocol-version": MODERN, "mcp-method": method} if modern else {}
    params = params | {"_meta": META} if modern else params
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params} | damage)
    response = world.post("/mcp", "writer", body[:cut].encode(), headers)
    assert response.status_code in (200, 400, 404)
    assert len(response.json().keys() & {"result", "error"}) == 1
    assert "internal_error" not in response.text


@settings(max_examples=150)
@given(tool=st.sampled_from(WORDS), arguments=JSON)
@pytest.mark.thorough
def test_any_arguments_get_a_clear_answer(world, tool, arguments):
    response = world.rpc("writer", "tools/call", {"name": tool, "arguments": arguments})
    assert (response.status_code, "internal_error" in response.text) == (200, False)


@settings(max_examples=300)
@given(st.text() | st.text("a0._-/ \n#+é", max_size=300))
def test_any_text_gives_a_valid_name_and_only_a_whole_name_is_split(text):
    assert re.fullmatch(NAME, name := name_for(text))
    assert re.fullmatch(NAME, key_for(text, {name}))
    assert name_for(name) == name
    if parts := split_name(text):
        assert "/".join(filter(None, parts)) == text
        assert not re.search(r"[^a-z0-9._/-]", text)


def read(text):
    """The Agent, and the body that it was made from."""
    if native.is_native(text):
        return native.read(Path("a.md"), text).definition, ""
    fields, body = front_matter.read(text)
    assert text.endswith(body)
    return agent_from(Path("a.md"), "a", fields, body, split=True).definition, body


@settings(max_examples=500)
@given(st.builds("---\n{}\n---\n{}".format, FILES, FILES) | FILES)
def test_any_file_is_refused_with_a_message_or_keeps_every_line(text):
    with suppress(yaml_tree.BadYaml):
        yaml_tree.parse(text)
    with suppress(Failure, Refusal):
        agent, body = read(text)
        kept = "\n".join([agent.identity, *(each.instructions for each in agent.components)])
        assert {line for line in body.split("\n") if line.strip()} <= set(kept.split("\n"))


@pytest.mark.parametrize("piece", [*PIECES, "a, ", "[a](", "token: a", "://a:", ". ", "**"])
@pytest.mark.thorough
def test_a_flood_of_any_one_piece_ends(piece):
    flood = piece * (40_000 // len(piece))
    for text in (f"---\ndescription: a\nglobs: {flood}\n---\nBody", f"A\n\n## Examples\n\n{flood}"):
        with suppress(Failure, Refusal):
            assert isinstance(lint.findings(read(text)[0]), list)


@given(data=st.dictionaries(st.sampled_from(FIELDS), JSON), indent=st.sampled_from([None, 2, "\t"]))
def test_a_member_put_into_any_json_and_removed_leaves_the_rest(data, indent):
    text = json.dumps(data, indent=indent)
    added = jsonc.put(text, ("new",), {"a": [1]})
    assert json.loads(added) == json.loads(text) | {"new": {"a": [1]}}
    for name in json.loads(added):
        assert json.loads(jsonc.remove(added, name)).keys() == json.loads(added).keys() - {name}
