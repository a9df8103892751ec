"""Prompts and Resources: MCP's own methods, and the management tools beside them."""

import base64

import pytest

from tests.support.world import refused

TOPIC = [{"name": "topic", "required": True}, {"name": "tone"}]


def rendered(world, name, **arguments):
    result = world.mcp("assigned", "prompts/get", name=name, arguments=arguments)
    return result["messages"][0]["content"]["text"]


def everything(world, who, method, field):
    found, page = [], {"nextCursor": None}
    while "nextCursor" in page:
        page = world.mcp(who, method, **({"cursor": c} if (c := page["nextCursor"]) else {}))
        found += page[field]
    return found


def test_a_prompt_is_filled_in_one_pass_and_other_braces_stay(world):
    template = "{{topic}}|{{tone}}|{{other}}|{{ topic }}|${HOME}|{{{topic}}}|{% x %}"
    world.put("draft", "team:engineering", "prompts", template=template, arguments=TOPIC)
    assert rendered(world, "engineering/draft", topic="<{{tone}}>\\1") == (
        "<{{tone}}>\\1||{{other}}|{{ topic }}|${HOME}|{<{{tone}}>\\1}|{% x %}"
    )
    source = world.tool(world.author(), "get_prompt", name="engineering/draft")
    assert (source["template"], source["arguments"][0]["required"]) == (template, True)


@pytest.mark.thorough
@pytest.mark.parametrize(("era", "status"), [("modern", 400), ("legacy", 200)])
@pytest.mark.parametrize("arguments", [{}, {"topic": 1}, {"topic": "a", "other": "b"}, []])
def test_bad_prompt_arguments_are_32602(world, era, status, arguments):
    world.put("draft", type="prompts", template="{{topic}}", arguments=TOPIC)
    response = world.rpc("assigned", "prompts/get", {"name": "draft", "arguments": arguments}, era)
    assert (response.status_code, response.json()["error"]["code"]) == (status, -32602)


def test_a_prompt_that_would_swell_past_the_reply_limit_is_refused(world):
    world.put("draft", type="prompts", template="{{topic}}" * 40_000, arguments=TOPIC)
    with refused("limit_exceeded"):
        rendered(world, "draft", topic="x" * 100_000)


@pytest.mark.thorough
@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_hidden_and_missing_look_the_same(world, era):
    def answers():
        asked = [("prompts/get", {"name": name}) for name in ("a", "marketing/a")]
        asked += [
            ("resources/read", {"uri": f"apistash://{root}/a"})
            for root in ("organization", "team/marketing", "me")
        ]
        asked += [("prompts/list", {}), ("resources/list", {})]
        return [world.rpc("assigned", method, params, era).text for method, params in asked]

    before = answers()
    for space in ("organization", "team:marketing", "user:writer@example.com"):
        world.put("a", space, "prompts", exposed=space != "organization", template="t")
        world.put("a", space, "resources", exposed=space != "organization", content="t")
    assert answers() == before
    assert ('"code":-32002' in before[2]) == (era == "legacy")


@pytest.mark.parametrize(
    ("type", "field"), [("prompts", {"template": "t"}), ("resources", {"content": "t"})]
)
@pytest.mark.thorough
def test_lists_page_whole_past_runs_of_hidden_items(world, type, field):
    shown = []
    for n in range(240):
        space, exposed = ("organization", "team:engineering")[n % 2], not 20 <= n < 150
        world.put(f"n{n:03}", space, type, exposed=exposed, **field)
        shown += [f"n{n:03}"] * exposed
    listed = everything(world, "assigned", f"{type}/list", type)
    assert sorted(each["name"].removeprefix("engineering/") for each in listed) == shown


@pytest.mark.parametrize("method", ["prompts/list", "resources/list", "tools/list"])
def test_an_unknown_cursor_is_refused(world, method):
    with refused("invalid_params"):
        world.mcp(world.author(), method, cursor="nonsense")


def test_writing_needs_no_capability_and_reading_does(world):
    who = world.author("own", capabilities=["tools"])
    world.tool(who, "create_prompt", name="me/a", template="t")
    stored = world.tool(who, "create_resource", path="a.md", content="t")
    assert stored == {"path": "a.md", "version": 1, "stored": True, "readable": False}
    assert world.mcp(who, "server/discover")["capabilities"] == {"tools": {}}
    for read in (
        lambda: world.tool(who, "get_prompt", name="me/a"),
        lambda: world.tool(who, "get_resource", path="a.md"),
        lambda: world.tool(who, "list_resources"),
        lambda: world.mcp(who, "prompts/list"),
        lambda: world.mcp(who, "prompts/get", name="me/a"),
        lambda: world.mcp(who, "resources/list"),
        lambda: world.mcp(who, "resources/read", uri="apistash://me/a.md"),
    ):
        with refused("capability_denied"):
            read()


@pytest.mark.thorough
@pytest.mark.parametrize("path", ["guides/Release steps.md", "手順/材料 #1?.md", "50%/a%20b.md"])
def test_a_resource_is_read_by_the_uri_that_lists_give(world, path):
    stored = world.tool(world.author("own"), "create_resource", path=path, content="Text\r\n")
    [listed] = world.mcp("writer", "resources/list")["resources"]
    assert (stored["readable"], stored["uri"], listed["name"]) == (True, listed["uri"], path)
    assert world.mcp("writer", "resources/read", uri=listed["uri"])["contents"] == [
        {"uri": listed["uri"], "mimeType": "text/markdown", "text": "Text\r\n"}
    ]


@pytest.mark.thorough
@pytest.mark.parametrize(
    "path", ["", "/a", "a/", "a//b", "../a", "a/./b", "a\\b", "a\n", "x" * 513]
)
def test_a_bad_path_is_refused(world, path):
    with refused("invalid_params"):
        world.tool(world.author("own"), "create_resource", path=path, content="t")


def test_a_binary_resource_at_the_limit_comes_back_as_a_blob(world):
    blob = base64.b64encode(bytes(range(256)) * 1536).decode()
    fields = {"path": "a.png", "encoding": "base64"}
    uri = world.tool(world.author("own"), "create_resource", content=blob, **fields)["uri"]
    [read] = world.mcp("writer", "resources/read", uri=uri)["contents"]
    assert (read["blob"], read["mimeType"]) == (blob, "image/png")
    with refused("limit_exceeded"):
        world.tool("writer", "update_resource", content=blob + "AAAA", expected_version=1, **fields)


def test_a_team_resource_is_stored_unreadable_until_exposed_and_replaced_by_version(world):
    who, where = world.author("team:engineering"), {"path": "a.md", "team": "engineering"}
    assert world.tool(who, "create_resource", content="1", **where)["readable"] is False
    [waiting] = world.admin("content/list", type="resources", awaiting=True)["items"]
    assert waiting["awaiting"] == "connection:writer"
    world.admin(
        "content/expose", type="resources", space=waiting["space"], name="a.md", exposed=True
    )
    assert world.tool(who, "update_resource", content="2", expected_version=1, **where)["readable"]
    with refused("version_conflict") as error:
        world.tool(who, "update_resource", content="3", expected_version=1, **where)
    assert error["current_version"] == 2
    assert world.tool(who, "delete_resource", **where) == where


def test_with_no_team_and_no_space_of_its_own_a_write_is_denied(world):
    with refused("permission_denied"):
        world.tool(world.author("organization", user=None), "create_resource", path="a", content="")


def test_a_folder_uploads_once_and_a_bad_file_stops_no_other(world, cli, tmp_path):
    (tmp_path / "guides").mkdir()
    (tmp_path / "guides" / "cafe\u0301 steps.md").write_bytes(b"\xef\xbb\xbfOne\r\n")
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0")
    (tmp_path / "latin.txt").write_bytes(b"caf\xe9")
    (tmp_path / "large.md").write_bytes(b"x" * 400_000)
    (tmp_path / ".env").write_text("private")
    (tmp_path / "out.md").symlink_to(__file__)
    first = cli("resources", "upload", tmp_path, "--json", code=1).json
    assert [each["name"] for each in first["uploaded"]] == ["guides/café steps.md", "logo.png"]
    assert [each["reason"][:9] for each in first["failed"]] == ["over the ", "not UTF-8"]
    uri = world.mcp("assigned", "resources/list")["resources"][0]["uri"]
    assert world.mcp("assigned", "resources/read", uri=uri)["contents"][0]["text"] == "One\n"
    assert "Uploaded 0 files; 2 unchanged" in cli("resources", "upload", tmp_path, code=1).out
