"""What is read from a plugin's folder, and what is refused."""

import json
import re

import pytest
import yaml

from apistash.analysis import flat_front_matter
from apistash.analysis.plugin_runs import plugin_runs
from apistash.models.plugin.layout import Server, layout_of
from apistash.models.plugin.manifest import BadPlugin
from apistash.models.plugin.secrets import require_no_secret
from tests.support.plugins import MANIFEST, ROOT, hooks, manifest, servers


def layout(files):
    as_bytes = {p: each if isinstance(each, bytes) else each.encode() for p, each in files.items()}
    return layout_of(as_bytes, as_bytes.__getitem__)


def test_hooks_and_servers_are_found_wherever_a_client_would_find_them():
    inline = {"Stop": [{"hooks": [{"type": "command", "command": "inline"}]}]}
    found = layout(
        manifest("a", hooks=["./more.json", inline], mcpServers={"b": {"url": "https://b"}})
        | {"more.json": hooks("named")["hooks/hooks.json"]}
        | {"Hooks/HOOKS.json": "\ufeff" + hooks("usual")["hooks/hooks.json"]}
        | {".mcp.json": json.dumps({"flat": {"command": "x"}})}
    )
    assert [each.handler["command"] for each in found.hooks] == ["usual", "named", "inline"]
    assert [each.name for each in found.servers] == ["flat", "b"]


def test_a_manifests_skills_add_to_the_usual_ones_and_its_agents_replace_theirs():
    paths = "agents/a.md own/b.md commands/x/c.md skills/d/SKILL.md skills/d/e/SKILL.md f/SKILL.md"
    found = layout(manifest("a", agents="./own", skills=["./f"]) | dict.fromkeys(paths.split(), ""))
    assert found.parts == {
        "skills": ["f/SKILL.md", "skills/d/SKILL.md"],
        "agents": ["own/b.md"],
        "prompts": ["commands/x/c.md"],
    }


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({MANIFEST: '{"name": "a",\n}'}, "plugin.json: line . is not valid JSON"),
        ({MANIFEST: "[]"}, "must be a JSON object"),
        ({MANIFEST: "{}"}, "must give the plugin's name"),
        ({MANIFEST: '{"name": "a"}'.encode("utf-16")}, "not UTF-8"),
        ({MANIFEST: "[" * 100_000}, "nested too deeply"),
        ({MANIFEST: " " * 300_000}, "over the limit of 256 KiB"),
        (manifest("a", skills=["./x/../../b"]), "skills names .* leaves its folder"),
        (manifest("a", agents="/etc"), "leaves its folder"),
        (manifest("a", commands={"c": {"source": "..\\c.md"}}), "leaves its folder"),
        (manifest("a", hooks="./none.json"), "is not there"),
        (manifest("a") | {"hooks/hooks.json": '{"hooks": {"Stop": 1}}'}, "must be a list"),
        (manifest("a") | servers(s={"args": []}), "server s needs a command"),
        (manifest("a") | servers(s={"command": f"{ROOT}/../x"}), "leaves its folder"),
        (manifest("a") | {"settings.json": '{"permissions": {"deny": "x"}}'}, "list of rules"),
        (
            manifest("a") | {"settings.json": json.dumps({"permissions": {"ask": ["x"] * 501}})},
            "settings.json: is over the limit of 500 deny and ask rules",
        ),
        (
            manifest("a") | servers(**{f"s{n}": {"command": "x"} for n in range(51)}),
            "over the limit of 50 MCP servers",
        ),
    ],
)
def test_a_bad_plugin_is_refused_with_its_file_and_the_cause(files, told):
    with pytest.raises(BadPlugin, match=told):
        layout(files)


@pytest.mark.parametrize(
    "settings",
    [
        {"env": {"GITHUB_TOKEN": "@"}},
        {"env": {"dbPassword": "@"}},
        {"env": {"DATABASE_URL": "postgres://me:@@db/x"}},
        {"headers": {"Authorization": "Bearer @"}},
        {"headers": {"X-Api-Key": "@"}},
        {"url": "https://x.example/mcp?a=1&api_key=@"},
        {"args": ["--api-key", "@"]},
        {"args": ["--token=@"]},
        {"args": ["-e", "SLACK_SECRET=@"]},
        {"args": ["--header", "Authorization: Bearer @"]},
        {"oauth": {"clientSecret": "@"}},
    ],
)
def test_a_secret_is_refused_without_being_repeated_and_a_variable_is_not(settings):
    def check(value):
        require_no_secret(Server("s", json.loads(json.dumps(settings).replace("@", value, 1)), "f"))

    for secret in ("hunter2", "${A:-hunter2}"):
        with pytest.raises(BadPlugin, match="server s has a secret") as refused:
            check(secret)
        assert "hunter2" not in str(refused.value)
    for variable in ("${A}", "${A:-}", "${user_config.a}"):
        check(variable)


def test_settings_that_only_sound_like_secrets_pass():
    env = {"MAX_TOKENS": "9", "TOKEN_FILE": "t", "JIRA_PROJECT_KEY": "WEB", "USE_AUTH": "true"}
    env |= {"GOOGLE_APPLICATION_CREDENTIALS": "~/key.json", "URL": "http://localhost:80/a@b"}
    require_no_secret(Server("s", {"env": env, "args": ["--no-auth", "serve", "-e", "TOKEN"]}, "f"))


def test_front_matter_is_read_without_yaml():
    text = (
        "\ufeff---\r\nname: 'a''s'\r\ndescription: >-\r\n  One\r\n  two: three\r\n"
        'tools: [Read, "Bash(a, b)"]\nskills:\n  - x\n# note\nmaxTurns: 3 # few\n'
        "hooks:\n  Stop: []\ndisable-model-invocation: true\n---\nBody.\n"
    )
    fields = {"name": "a's", "description": "One two: three", "tools": ["Read", "Bash(a, b)"]}
    fields |= {"skills": ["x"], "maxTurns": 3, "hooks": "Stop: []"}
    assert flat_front_matter.read(text) == (fields | {"disable-model-invocation": True}, "Body.\n")
    assert "unread" in flat_front_matter.read("---\n{hooks: x}\n---\n")[0]


def test_all_that_could_run_is_named_and_a_plugin_of_documents_runs_nothing():
    def runs(files):
        listed = [{"path": path, "executable": False} for path in files]
        return plugin_runs(listed, lambda path: files[path].encode())

    documents = {"LICENSE": "", ".codex-plugin/plugin.json": "{}", "skills/a/SKILL.md": "Do it."}
    assert runs(manifest("a", version="1") | documents) == []
    inline = {"go": {"content": "!`id`"}}
    found = runs(manifest("a", commands=inline, later=1) | {"commands/b.md": "!`ls`", "bin/c": ""})
    assert found == [
        'the setting commands: (with {"go": {"content": "!`id`"}})',
        "the setting later: 1",
        "the file bin/c",
        "the command !`ls`, in commands/b.md",
    ]


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"---\ndescription: &d hooks{hidden}\n---\n"
            for hidden in (
                *("\nhooks  : x", "\n? hooks\n: x", '\n"hoo\\x6bs": x', "\n!!str hooks: x"),
                *("\n&a hooks: x", "\n*d : x", "\n<<: {hooks: x}", "\rhooks: x", "\n#\rhooks: x"),
            )
        ),
        "---\nhooks: x\n# ---\n",
        "---\nhooks: x\n---Body.",
        "---\f\nhooks: x\n---\n",
    ],
)
def test_a_hook_in_front_matter_is_named_however_it_is_written(text):
    assert "hooks" in yaml.safe_load(re.match(r"(?s)---\s*\n(.*?)---", text)[1])
    files = manifest("a") | {"skills/a/SKILL.md": text}
    listed = [{"path": path, "executable": False} for path in files]
    [found] = plugin_runs(listed, lambda path: files[path].encode())
    assert re.fullmatch("the setting (hooks|unread), in skills/a/SKILL.md", found)


def test_prose_in_a_description_is_no_setting():
    lines = 'description: Use it.\n**When**: now\n<example>\nuser: "Hi"\n"Why?" it asks: so\n* a: b'
    assert [*flat_front_matter.read(f"---\n{lines}\n---\n")[0]] == ["description"]
