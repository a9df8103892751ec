"""`apistash apply`, and the workspace file as people really write and save it."""

import json
import re

import pytest
import yaml

from tests.support.world import CONTRACT

EXAMPLE = (CONTRACT / "example-organization.yaml").read_text()
ONE_AGENT = "account: example\nagents:\n  - name: a\n    identity: x\n"


@pytest.fixture
def apply(cli, tmp_path):
    def apply(content, *options, name="workspace.yaml", **more):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("apply", tmp_path / name, *options, **more)

    return apply


def changes(ran):
    return [f"{c['action']} {c['kind']} {c['name']}" for c in ran.json["changes"]]


@pytest.mark.thorough
def test_a_new_account_gets_its_keys_once_and_only_their_hashes_are_stored(world, apply):
    text = EXAMPLE.replace("account: example", "account: other")
    first = apply(text, "--json")
    assert len(first.json["keys"]) == 6
    for key in first.json["keys"].values():
        assert re.fullmatch(r"aps_[\w-]{43}", key)
        assert key not in str(world.items())
        assert world.bootstrap(key)["organization"] == {"slug": "other"}
    assert "warning" in first.err
    assert apply(text, "--json").json == {"changes": [], "keys": {}}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("w.yaml", b"\xef\xbb\xbf" + EXAMPLE.replace("\n", "\r\n").encode()),
        ("w.yml", f"---\n{EXAMPLE.rstrip()}\n...\n"),
        ("w.yaml", EXAMPLE.replace("\n", "  \n").replace("dev@", "DEV@")),
        ("w.yaml", EXAMPLE + "prompts:\n"),
        ("w.json", json.dumps(yaml.safe_load(EXAMPLE), default=str, indent="\t")),
    ],
    ids=["windows", "markers", "spaces", "empty key", "json"],
)
def test_a_file_as_editors_save_it_changes_nothing(apply, name, content):
    assert changes(apply(content, "--json", name=name)) == []


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("content", "told"),
    [
        (ONE_AGENT + "    colour: red\n", ":5:5: agents[0].colour: unknown field"),
        (ONE_AGENT + "    identity: y\n", ":5:5: duplicate key 'identity', first on line 4"),
        (ONE_AGENT + "    space: team:none\n", ":5:5: agents[0].space: unknown team 'none'"),
        (ONE_AGENT + "  - {name: a, identity: y}\n", ":5:5: agents[1]: duplicate name"),
        (ONE_AGENT.replace("name: a", "name: 1.0"), ":3:5: agents[0].name: must be text"),
        (ONE_AGENT.replace("name: a", "name: 123"), "read as a number; put it in quotes"),
        (ONE_AGENT + "    exposed: no\n", "agents[0].exposed: must be true or false"),
        (ONE_AGENT + "    description: Use #tags\n", "' #' starts a comment"),
        (ONE_AGENT + "\tdescription: x\n", "has a tab"),
        (ONE_AGENT.replace("account: ", "account:\xa0"), "has a no-break space"),
        (ONE_AGENT + "connections: [{name: c, expires: 2030-01-31}]", "a time and a zone"),
        (ONE_AGENT + "connections: [{name: c, user: a@b.c}]", "unknown member"),
        (ONE_AGENT + "connections: [{name: c, assignment: {name: b}}]", "no Agent 'b'"),
        (ONE_AGENT + "plan: {agents: 2}", "the plan's capacity is 2"),
        (ONE_AGENT + "scope: personal", "is fixed once created"),
        (ONE_AGENT + '    description: "\\ud800"\n', ":5:"),
        (ONE_AGENT + "---\n" + ONE_AGENT, "a second document"),
        (ONE_AGENT.encode("utf-16"), "not UTF-8"),
        ((ONE_AGENT + "# caf\xe9").encode("cp1252"), ":5: not UTF-8"),
        ("a: " + "[" * 100 + "]" * 100, "nested deeper"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "limit",
        ),
        ("", "is a mapping"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_file_is_named_with_its_place_and_cause_and_writes_nothing(
    world, apply, content, told
):
    before, ran = world.items(), apply(content, code=1)
    assert "workspace.yaml" in ran.err
    assert told in ran.err
    assert world.items() == before


@pytest.mark.thorough
@pytest.mark.parametrize("word", ["no", "on", "2024-01-31", "0x10", "1e3", "010", "1_000"])
def test_what_yaml_would_guess_at_stays_the_word_that_was_typed(world, apply, word):
    apply(ONE_AGENT.replace("name: a", f"name: {word}"))
    assert word in world.catalog("pipeline")


@pytest.mark.thorough
def test_a_dry_run_shows_the_plan_writes_nothing_and_can_signal_drift(world, apply):
    text, before = EXAMPLE.replace("Be specific.", "Be kind."), world.items()
    shown = apply(text, "--dry-run").out
    assert "~ update agent      team:engineering/code-reviewer (tone)" in shown
    apply(text, "--dry-run", "--exit-code", code=3)
    assert world.items() == before
    apply(text)
    apply(text, "--dry-run", "--exit-code")


def test_exposure_stays_as_it_is_unless_the_file_says(world, apply):
    apply(ONE_AGENT.replace("name: a", "name: draft"))
    assert "draft" not in world.catalog("pipeline")


@pytest.mark.thorough
def test_prune_removes_only_what_an_apply_listed_and_spares_its_own_key(world, apply):
    world.put("by-hand")
    world.connect("by-hand")
    assert changes(apply("account: example", "--json")) == []
    apply("account: example", "--prune", APISTASH_KEY=world.key("administrator"))
    assert world.catalog("by-hand") == ["by-hand"]
    left = world.admin("connections/list", "administrator")["items"]
    assert [each["name"] for each in left] == ["administrator", "by-hand"]


@pytest.mark.thorough
def test_a_workspace_larger_than_lambdas_limit_applies_in_steps(world, apply):
    agents = [{"name": f"a{n}", "identity": f"{n:02}" * 190_000} for n in range(18)]
    text = json.dumps({"account": "example", "agents": agents})
    assert len(text) > 6 * 2**20
    assert len(changes(apply(text, "--json", name="w.json"))) == 18


def test_settings_that_would_do_nothing_are_warned_of(apply):
    connection = "{name: c, tools: [create_agnet, custom_a], expires: 2020-01-31T00:00:00Z}"
    told = apply(f"account: example\nconnections: [{connection}]", "--dry-run").err
    assert all(words in told for words in ("'tools' capability", "'create_agnet'", "has passed"))
    assert "custom_a" not in told


@pytest.mark.thorough
def test_prune_spares_the_member_who_holds_its_own_key(world, apply):
    text = "account: example\nmembers: [{user: it@example.com}]\n"
    ran = apply(text + "connections: [{name: job, admin: true, holder: it@example.com}]", "--json")
    key = ran.json["keys"]["job"]
    assert "delete member dev@example.com" in changes(
        apply("account: example", "--prune", "--json", APISTASH_KEY=key)
    )
    assert world.admin("members/get", key, user="it@example.com")


def test_a_team_that_the_provider_maps_counts_for_a_role_though_the_file_omits_it(apply):
    provider = {"issuer": "https://localhost", "client_id": "a", "groups": {"Dev": "engineering"}}
    file = yaml.safe_load(EXAMPLE) | {"sign_in": provider}
    file["members"] = [{"user": each["user"]} for each in file["members"]]
    mapped = apply(json.dumps(file, default=str), "--dry-run", name="w.json")
    del file["sign_in"]
    unmapped = apply(json.dumps(file, default=str), "--dry-run", name="w.json")
    told = "dev@example.com is not in engineering"
    assert (told in mapped.err, told in unmapped.err) == (False, True)
