"""Custom Tools, from their definition to a request that a loopback server receives."""

import base64
import html
import json
import re
import threading
from urllib.parse import quote, quote_plus

import pytest

from apistash.transport.outbound.guard import may_connect
from apistash_custom_tool.redact import REDACTED, redactor
from tests.support.far_end import SECRET
from tests.support.world import World, refused

TEXT = {"type": "string"}
AUTHORIZED = {"Authorization": "Bearer {{secret:tracker}}"}


def offered(world, who="writer"):
    names = [tool["name"] for tool in world.mcp(who, "tools/list")["tools"]]
    return [name for name in names if name.startswith("custom_")]


def test_a_call_sends_the_secret_and_returns_the_reply(far, declare):
    far.respond = lambda handler: handler.reply(201, b'{"id": 7}')
    result = declare(headers=AUTHORIZED)()
    assert result == {"status": 201, "content_type": "application/json", "body": {"id": 7}}
    assert [seen.headers["authorization"] for seen in far.seen] == [f"Bearer {SECRET}"]


def test_each_value_is_encoded_for_its_place(far, declare):
    arguments = {"a": TEXT, "b": TEXT, "h": TEXT, "n": {"type": "integer"}, "tags": {}}
    call = declare(
        "/a b/{{a}}?q={{b}}&tag={{tags}}",
        ["a"],
        arguments,
        method="POST",
        headers={"X-Note": "{{h}}"},
        body={"count": "{{n}}", "say": "It is {{b}}", "list": ["{{n}}"]},
    )
    hostile = '"&admin=1#{{secret:tracker}}\n'
    call(a="x/y?z", b=hostile, h="{{a}}", n=3, tags=["p&q", 2])
    [seen] = far.seen
    assert seen.target == f"/a%20b/x%2Fy%3Fz?q={quote(hostile, '')}&tag=p%26q&tag=2"
    assert seen.headers["x-note"] == "{{a}}"
    assert json.loads(seen.body) == {"count": 3, "say": f"It is {hostile}", "list": [3]}


def test_what_needs_an_absent_argument_is_left_out_and_a_default_fills_in(far, declare):
    arguments = {"a": TEXT, "b": TEXT | {"default": "x"}}
    fields = {"method": "PUT", "headers": {"X-A": "{{a}}"}, "body": {"a": "{{a}}", "fixed": 1}}
    declare("/?a={{a}}&b={{b}}", (), arguments, **fields)()
    [seen] = far.seen
    assert (seen.target, seen.headers["x-a"], seen.body) == ("/?b=x", None, b'{"fixed":1}')


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("fields", "target", "body"),
    [
        ({}, "/?q=a%20b", b""),
        ({"method": "POST"}, "/", b'{"q":"a b"}'),
        (
            {"method": "POST", "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
            "/",
            b"q=a%20b",
        ),
    ],
)
def test_an_argument_with_no_placeholder_goes_in_the_query_or_body(
    far, declare, fields, target, body
):
    declare(arguments={"q": TEXT}, **fields)(q="a b")
    assert (far.seen[0].target, far.seen[0].body) == (target, body)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({}, "id: is required"),
        ({"id": 5}, 'id: must satisfy {"type":"string"}'),
        ({"id": "a", "other": 1}, "other: unknown field"),
        ({"id": ".."}, "id: is part of a path"),
        ({"id": "a/../b"}, "id: is part of a path"),
        ({"id": ""}, "id: is part of a path"),
        ({"id": "a", "h": "x\r\nHost: other"}, "h: goes in a header"),
        ({"id": "a", "word": "a" * 5000 + "!"}, "word: must satisfy"),
        ({"id": "a", "set": [{"a": 1}, {"a": 1}]}, "set: must satisfy"),
        ({"id": "a", "set": [1, 1.0]}, "set: must satisfy"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_sent(far, declare, given, told):
    arguments = {
        "id": TEXT,
        "h": TEXT,
        "word": {"pattern": "^(a+)+$"},
        "set": {"uniqueItems": True},
    }
    call = declare("/items/{{id}}", ["id"], arguments, headers={"X-H": "{{h}}"})
    with refused("invalid_params") as error:
        call(**given)
    assert error["message"].startswith(told)
    assert far.seen == []


@pytest.mark.parametrize(
    ("schema", "given", "sent"),
    [
        ({"type": "integer"}, 42.0, "42"),
        ({"type": "integer"}, 1e23, "1" + "0" * 23),
        ({"type": "integer"}, -0.0, "0"),
        ({"type": "integer", "default": 42.0}, None, "42"),
        ({"type": ["integer", "null"]}, 42.0, "42"),
        ({"anyOf": [TEXT, {"type": "integer"}]}, 42.0, "42"),
        ({"enum": [41, 42]}, 42.0, "42"),
        ({"items": {"properties": {"a": {"const": 1}}}}, [{"a": 1.0}], '[{"a":1}]'),
        ({"additionalProperties": {"type": "integer"}}, {"a": 1.0}, '{"a":1}'),
        ({"type": "number"}, 1.0, "1.0"),
        ({"type": ["integer", "number"]}, 1.5, "1.5"),
        ({"multipleOf": 0.01}, 0.07, "0.07"),
        ({"multipleOf": 0.5}, 10**400, str(10**400)),
    ],
    ids=lambda value: str(value)[:30],
)
@pytest.mark.thorough
def test_a_number_is_sent_as_its_schema_spells_it(far, declare, schema, given, sent):
    fields = {"method": "POST", "headers": {"X-N": "{{n}}"}, "body": {"n": "{{n}}"}}
    call = declare("/t/{{n}}", ["n"] * (given is not None), {"n": schema}, **fields)
    call(**({} if given is None else {"n": given}))
    [seen] = far.seen
    assert (seen.target, seen.headers["x-n"]) == (f"/t/{quote(sent)}", sent)
    assert seen.body.decode() == f'{{"n":{sent}}}'


@pytest.mark.parametrize(
    ("content_type", "body", "read"),
    [
        ("text/plain; charset=ISO-8859-1", "café".encode("latin-1"), "café"),
        ('text/plain;a=b;Charset="Shift_JIS"', "日本".encode("shift_jis"), "日本"),
        ("application/json; charset=utf-16", '["café"]'.encode("utf-16"), ["café"]),
        ("application/json", '["café"]'.encode("utf-8-sig"), ["café"]),
        ("text/plain; charset=us-ascii", "café".encode(), "café"),
        ("text/plain; charset=utf8mb4", "café".encode(), "café"),
        ("text/plain; charset=punycode", "café".encode(), "café"),
        ("text/plain; charset=zlib", "café".encode(), "café"),
        ("text/plain; charset=utf-16", SECRET.encode("utf-16"), REDACTED),
        ("text/plain; charset=cp037", SECRET.encode(), REDACTED.encode().decode("cp037")),
    ],
)
@pytest.mark.thorough
def test_a_reply_is_read_in_its_declared_charset(far, declare, content_type, body, read):
    far.respond = lambda handler: handler.reply(body=body, content_type=content_type)
    assert declare(headers=AUTHORIZED)()["body"] == read


@pytest.mark.parametrize("status", [200, 500])
def test_an_echoed_secret_reaches_no_result_log_table_or_backup(
    world, far, declare, cli, tmp_path, logs, status
):
    def echo(handler):
        body = {"header": handler.headers["authorization"], "target": handler.path}
        handler.reply(status, json.dumps(body).encode(), content_type=f"text/json; {SECRET}")

    far.respond = echo
    declare("/?key={{secret:tracker}}", headers=AUTHORIZED)
    answer = world.rpc("writer", "tools/call", {"name": offered(world)[0]})
    assert answer.text.count(REDACTED) >= 2
    logged = logs()
    assert '"tool":"custom"' in logged
    cli("backup", tmp_path / "backup")
    listed = cli("secrets", "list", "--json").out
    assert far.host in listed
    for text in (
        answer.text,
        logged,
        str(world.items()),
        (tmp_path / "backup").read_text(),
        listed,
    ):
        assert "Zq9" not in text


@pytest.mark.parametrize(
    "spell",
    [
        quote,
        quote_plus,
        html.escape,
        json.dumps,
        lambda secret: quote(quote(secret, "")).lower().replace("zq9", "Zq9"),
        lambda secret: json.dumps(secret).replace("/", "\\/").replace("<", "\\u003c"),
        lambda secret: base64.b64encode(f"a{secret}".encode()).decode(),
        lambda secret: base64.urlsafe_b64encode(f"me:{secret}".encode()).decode(),
        lambda secret: quote(base64.b64encode(secret.encode()), ""),
        lambda secret: base64.b64encode(f"user:{secret}!".encode()).decode(),
    ],
)
def test_the_usual_spellings_of_a_secret_are_redacted(spell):
    left = redactor([SECRET])(spell(SECRET))
    assert REDACTED in left
    assert len(left.replace(REDACTED, "")) <= 12


def test_the_far_ends_failure_is_an_error_result(world, far, declare):
    far.respond = lambda handler: handler.reply(503, b"busy" * 1000)
    declare()
    result = world.mcp("writer", "tools/call", name=offered(world)[0])
    error = json.loads(result["content"][0]["text"])["error"]
    assert result["isError"] is True
    assert (error["code"], error["status"], error["body_is_cut"]) == ("upstream_error", 503, True)
    assert len(far.seen) == 1


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("respond", "told"),
    [
        (lambda handler: handler.reply(302, location="/elsewhere"), "not followed"),
        (lambda handler: handler.reply(body=b"x" * 1_000_001), "over the limit"),
        (lambda handler: handler.reply(content_length=50), "broke off"),
        (lambda handler: None, "broke off"),
    ],
)
def test_a_redirect_a_flood_and_a_cut_reply_are_errors(far, declare, respond, told):
    far.respond = respond
    with refused("upstream_error") as error:
        declare()()
    assert told in error["message"]
    assert len(far.seen) == 1


@pytest.mark.thorough
def test_a_reply_that_drips_is_given_up_and_its_socket_closed(far, declare):
    closed = threading.Event()

    def drip(handler):
        handler.reply(body=b"", content_length=100_000)
        try:
            while not closed.wait(0.05):
                handler.wfile.write(b"x")
        finally:
            closed.set()

    far.respond = drip
    with refused("upstream_error") as error:
        declare(timeout_seconds=1)()
    assert "did not answer within 1 s" in error["message"]
    assert closed.wait(30)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("operation", "change", "remedy"),
    [
        ("hosts/update", lambda far: {"remove": [far.host]}, "allow the host"),
        ("secrets/delete", lambda far: {"name": "tracker"}, "set the secret"),
        (
            "secrets/set",
            lambda far: {"name": "tracker", "host": "localhost:1", "value": "another value"},
            "set the secret",
        ),
    ],
)
def test_a_host_must_be_allowed_and_a_secret_bound_to_it(
    world, far, declare, operation, change, remedy
):
    (call := declare(headers=AUTHORIZED))()
    world.admin(operation, **change(far))
    with refused("permission_denied") as error:
        call()
    assert remedy in error["message"]
    assert len(far.seen) == 1


def test_a_replaced_secret_is_used_at_once_and_no_old_value_stays(world, far, declare):
    (call := declare(headers=AUTHORIZED))()
    world.admin("secrets/set", name="tracker", host=far.host, value="the second value")
    call()
    assert far.seen[1].headers["authorization"] == "Bearer the second value"
    assert list(world.stack.parameter_store.values.values()) == ["the second value"]
    world.admin("accounts/delete")
    assert world.stack.parameter_store.values == {}


def test_loopback_is_refused_unless_the_local_server_was_told_otherwise(world, far, declare):
    world.stack.functions["CustomToolFunction"].context.clear()
    with refused("permission_denied") as error:
        declare()()
    assert "not on the public internet" in error["message"]
    assert far.seen == []


def test_a_certificate_for_another_name_is_refused(world, far):
    host = far.host.replace("localhost", "127.0.0.1")
    world.admin("hosts/update", allow=[host])
    name = world.put("lookup", type="tools", url=f"https://{host}/")["item"]["mcp_name"]
    with refused("upstream_error") as error:
        world.tool("writer", name)
    assert "no valid certificate" in error["message"]


@pytest.mark.parametrize(
    "address",
    """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.169.254 172.16.0.1 192.0.0.8 192.168.1.1
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::ffff:8.8.8.8 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::a00:1 2001::1 2002:a00:1:: 2001:db8::1 fd00:ec2::254 fe80::1%eth0 fec0::1
    ff02::1""".split(),
)
def test_the_guard_refuses_what_is_not_the_public_internet(address):
    assert not may_connect(address)
    assert may_connect(address, loopback=True) == (address in ("127.0.0.1", "::1"))


@pytest.mark.parametrize("address", ["8.8.8.8", "172.32.0.1", "2606:4700::1111"])
def test_the_guard_passes_public_addresses(address):
    assert may_connect(address)


def test_what_an_author_makes_or_changes_waits_for_an_admin(world, far):
    where = {"type": "tools", "space": "user:dev@example.com", "name": "mine"}
    made = world.tool("writer", "create_custom_tool", name="me/mine", url=f"https://{far.host}/a")
    assert (made["exposed"], offered(world)) == (False, [])
    world.admin("content/expose", exposed=True, **where)
    assert world.tool("writer", made["mcp_name"])["status"] == 200
    url = f"https://{far.host}/b"
    changed = world.tool(
        "writer", "update_custom_tool", name="me/mine", expected_version=1, url=url
    )
    assert (changed["exposed"], changed["mcp_name"]) == (False, made["mcp_name"])
    with refused("method_not_found"):
        world.tool("writer", made["mcp_name"])


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("policy", "admitted"),
    [(["*"], True), (["custom_*"], True), (["custom_look*"], True), (["*lookup*"], False)],
)
def test_only_a_star_or_a_custom_entry_admits_one(world, declare, policy, admitted):
    declare()
    [name] = offered(world)
    world.admin("connections/update", name="writer", tools=policy)
    assert offered(world) == [name] * admitted
    assert ("result" in world.rpc("writer", "tools/call", {"name": name}).json()) == admitted


def test_hidden_and_missing_are_one_answer_at_both_doors(world):
    world.author()
    url = "https://localhost/"
    names = [
        world.put("a", "team:marketing", "tools", url=url)["item"]["mcp_name"],
        world.put("b", type="tools", exposed=False, url=url)["item"]["mcp_name"],
        "custom_none",
        "no_such_tool",
    ]
    calls = [{"name": name, "arguments": given} for name in names for given in ({}, None)]
    assert len({world.rpc("writer", "tools/call", call).text for call in calls}) == 1
    assert (
        len({world.post("/v1/custom_tools/call", "writer", {"name": n}).text for n in names}) == 1
    )


def test_a_retired_one_is_neither_listed_nor_run(world):
    name = world.put("a", type="tools", url="https://localhost/")["item"]["mcp_name"]
    world = World.with_examples(RetiredTools=name)
    world.put("a", type="tools", url="https://localhost/")
    assert offered(world, world.author()) == []
    with refused("method_not_found"):
        world.tool("writer", name)


@pytest.mark.thorough
def test_names_suit_every_client_differ_and_are_paged_whole(world):
    world.author()
    for name in ("a.b", "a-b", *(f"{'x' * 120}{n}" for n in range(100))):
        world.put(name, type="tools", url="https://localhost/")
    world.put("a.b", "team:engineering", "tools", url="https://localhost/")
    first = world.mcp("writer", "tools/list")
    tools = first["tools"] + world.mcp("writer", "tools/list", cursor=first["nextCursor"])["tools"]
    names = [tool["name"] for tool in tools]
    assert len(set(names)) == len(names)
    assert sum(name.startswith("custom_") for name in names) == 103
    assert all(re.fullmatch("[a-z0-9_]{1,48}", name) for name in names)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"url": "http://localhost/"}, "must start with https://"),
        ({"url": "https://{{host}}/"}, "fixed host"),
        ({"url": "https://me@localhost/"}, "fixed host"),
        ({"url": "https://localhost/{{id}}"}, "not in input_schema"),
        ({"headers": {"Host": "other"}}, "set by the server"),
        ({"headers": {"Authorization": "Bearer abc"}}, "must not hold a credential"),
        ({"input_schema": {"properties": {"a": {"$ref": "#"}}}}, "not followed"),
        ({"input_schema": {"anyOf": [{}]}}, "top level"),
        ({"input_schema": {"properties": {"a": {"pattern": "(?=a)"}}}}, "look-around"),
        ({"body": {"a": 1}}, "a GET request has none"),
    ],
)
def test_a_bad_definition_is_refused_with_its_cause(world, fields, told):
    with refused("invalid_params") as error:
        world.put("a", type="tools", **{"url": "https://localhost/"} | fields)
    assert told in error["message"]


def test_the_commands_and_the_workspace_file_set_hosts_and_secrets(world, cli, tmp_path):
    assert cli("hosts", "list", "--json").json == []
    cli("hosts", "allow", "API.example.com:443", "b.example.com")
    cli("hosts", "remove", "b.example.com")
    assert cli("hosts", "list").out == "api.example.com\n"
    (file := tmp_path / "w.yaml").write_text("account: example\nhosts: [c.example.com]\n")
    assert len(cli("apply", file, "--json").json["changes"]) == 2
    assert cli("hosts", "list").out == "c.example.com\n"
    cli("secrets", "set", "a", "--host", "c.example.com", stdin="long enough\r\n")
    assert list(world.stack.parameter_store.values.values()) == ["long enough"]
    short = cli("secrets", "set", "a", "--host", "c.example.com", stdin="Zq9", code=1)
    assert "Zq9" not in short.err
    cli("secrets", "delete", "a", "--yes")
    assert world.stack.parameter_store.values == {}
