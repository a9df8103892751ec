"""A small definition, call or reply cannot make a Custom Tool's work unbounded."""

import json
import random
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from apistash_custom_tool.redact import REDACTED, redactor
from tests.support.world import refused

pytestmark = pytest.mark.thorough

CONSTANTS = {"oneOf": [{"const": n} for n in range(250)]}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
AB = "".join(random.Random(0).choices("ab", k=99_000))


def patterns(pattern):
    return {f"a{n}": {"pattern": f"{pattern}{n}"} for n in range(32)}


def test_a_lists_length_is_checked_before_its_items(declare):
    call = declare(arguments={"a": {"items": CONSTANTS, "maxItems": 10}})
    with refused("invalid_params") as error:
        call(a=[-1] + [0] * 20_000)
    assert error["message"] == 'a: must satisfy {"maxItems":10}'
    assert call(a=[0] * 10)["status"] == 200


@pytest.mark.parametrize(
    "items", [CONSTANTS, {"allOf": [{}] * 9000}, {"enum": list(range(5000, -1, -1))}]
)
def test_a_check_that_takes_too_long_is_given_up(far, declare, items):
    with refused("limit_exceeded") as error:
        declare(arguments={"a": {"items": items}})(a=[0] * 45_000)
    assert "too long to check" in error["message"]
    assert far.seen == []


@pytest.mark.parametrize(
    "pattern",
    [
        r"\p{L}{200}",
        r"([\pL]{10}){ 20 }",
        r"[]\pL]{1,200}",
        r"(?x)(\pL{10}#(" + "\n){20}",
        r"(?i)" + r"\p{Any}" * 30,
        r".{9000}",
        r"\pL{200}",
        r"\b{99999}",
        r"(?P<a[>\pL{200})]",
        r"[A-[]\pL{200}]",
    ],
    ids=lambda pattern: pattern[:20],
)
def test_patterns_that_are_too_large_together_are_refused(declare, pattern):
    with refused("limit_exceeded") as error:
        declare(arguments=patterns(pattern))
    assert "maxLength" in error["message"]


@pytest.mark.parametrize("pattern", ["a[ab]{9000}c", "^a|a[ab]{9000}c", "^[ab]*a[ab]{9000}c"])
def test_a_long_text_is_not_matched_against_a_large_pattern(declare, pattern):
    call = declare(arguments={"a": {"pattern": pattern}})
    with refused("limit_exceeded") as error:
        call(a=AB)
    assert "too long to check" in error["message"]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^[\p{L} ]{1,100}$", "Zoë"),
        ("^[ab]{1,20000}$", AB[:20_000]),
        ("^(a|b)+={0,2}$|[a-z]{3}-[0-9]{4}", AB),
    ],
    ids=["a name", "a length", "a long text"],
)
def test_an_everyday_pattern_is_matched(declare, pattern, text):
    call = declare(arguments={"a": {"pattern": pattern}}, method="POST")
    assert call(a=text)["status"] == 200


@pytest.mark.parametrize(
    ("path", "fields", "value"),
    [
        ("/" + "{{a}}" * 50, {}, AB),
        ("/?" + "n" * 500 + "={{a}}", {}, [0] * 20_000),
        ("/", {"headers": {"X-A": "{{a}}" * 50}}, AB),
        ("/", {"method": "POST", "body": {"a": ["{{a}}"] * 50}}, AB),
        ("/", {"method": "POST", "headers": FORM, "body": {"n" * 500: "{{a}}"}}, [0] * 20_000),
    ],
    ids=["path", "query", "header", "body", "form"],
)
def test_a_request_cannot_be_multiplied_past_its_limit(far, declare, path, fields, value):
    with refused("limit_exceeded") as error:
        declare(path, ["a"], {"a": {}}, **fields)(a=value)
    assert "The request would be over" in error["message"]
    assert far.seen == []


def test_a_schemas_size_is_checked_before_its_content(declare):
    with refused("limit_exceeded") as error:
        declare(arguments={"a": {"allOf": [{}] * 20_000 + [{"type": "none"}]}})
    assert "32 KiB" in error["message"]


def test_a_secret_of_escape_characters_is_searched_for_without_backtracking():
    secret = "\\" * 60 + "x"
    assert redactor([secret])("\\" * 100 + " " + secret) == "\\" * 100 + " " + REDACTED


def test_a_reply_that_cannot_be_searched_in_time_is_withheld(world, far, declare):
    secret = "a" * 4095 + "b"
    world.admin("secrets/set", name="tracker", host=far.host, value=secret)
    far.respond = lambda handler: handler.reply(body=b"a" * 990_000 + secret.encode())
    with refused("upstream_error") as error:
        declare(headers={"X-Key": "{{secret:tracker}}"})()
    assert "is withheld" in error["message"]
    assert "aaaa" not in str(error)


def test_a_tool_stored_before_these_limits_opens_unchanged(empty, relay, cli):
    backup = Path(__file__).parents[1] / "formats" / "large_patterns.jsonl"
    relay.stack = empty.stack
    cli("restore", backup, APISTASH_KEY=empty.operator_key)
    [version] = [
        json.loads(line) for line in backup.read_text().splitlines() if "input_schema" in line
    ]
    got = empty.admin("content/get", type="tools", name="old")
    assert got["definition"]["input_schema"] == version["outline"]["input_schema"]
    name = got["item"]["mcp_name"]
    empty.connect("reader", capabilities=["tools"], tools=["custom_*"])
    listed = empty.mcp("reader", "tools/list")["tools"][-1]
    assert listed["inputSchema"]["properties"]["list"] == {"type": "array", "items": {}}
    with refused("invalid_params"):
        empty.tool("reader", name, a7="7")
    with refused("permission_denied") as error:  # past the check of its arguments
        empty.tool("reader", name, a7="é" * 200 + "7")
    assert "allow the host" in error["message"]


MANY_TOOLS = r"""
import resource
from apistash.models.definitions.custom_tool import CustomTool

for n in range(70):
    schema = {"properties": {"a": {"pattern": rf"\p{{L}}{{200}}{n}"}}}
    CustomTool.parse({"url": "https://localhost/", "input_schema": schema})
    resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_many_tools_patterns_do_not_add_up_in_a_warm_function():
    subprocess.run([sys.executable, "-c", MANY_TOOLS], check=True)


def test_a_full_parameter_store_is_named(world, far):
    def full(**_):
        error = {"Error": {"Code": "ParameterLimitExceeded"}}
        return SimpleNamespace(status_code=400), error

    world.stack.session.register("before-call.ssm.PutParameter", full)
    world.rewind(None)
    with refused("capacity_exceeded") as error:
        world.admin("secrets/set", name="other", host=far.host, value="long enough")
    assert "10,000" in error["message"]
    assert [each["name"] for each in world.admin("secrets/list")["items"]] == ["tracker"]
