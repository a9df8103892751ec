"""What is compared: items on the server, proposals, and each type."""

import json

import pytest

from tests.support.evaluating import CHECKS, RULE, cases_file
from tests.support.files import write
from tests.support.stand_in import text_of

MIGRATING = {"key": "m", "name": "M", "instructions": "Go slowly.", "load_when": "You migrate."}


def put(cli, folder, text, *options, name="language"):
    """Pushes a Rule, and returns its proposal's ID if it made one."""
    write(folder, {f"rules/{name}.md": text})
    [stored] = cli("push", folder / f"rules/{name}.md", "--json", *options).json["imported"]
    return stored.get("proposal")


def test_a_live_item_is_compared_with_none_and_counts_as_no_use(
    cli, evaluate, tmp_path, capsys, relay, monkeypatch
):
    put(cli, tmp_path, RULE)
    paths, invoke = [], relay.stack.invoke
    monkeypatch.setattr(relay.stack, "invoke", lambda *it: paths.append(str(it)) or invoke(*it))
    result = evaluate("language", "--cases", cases_file(tmp_path), "--json").json
    assert (result["verdict"], result["before"], result["after"]) == ("better", "none", "version 1")
    assert paths
    assert all("/v1/admin/content/get" in each for each in paths)


@pytest.mark.thorough
def test_a_proposal_is_compared_with_the_live_version(cli, evaluate, model, tmp_path):
    put(cli, tmp_path, "Be brief.")
    id, cases = put(cli, tmp_path, RULE, "--propose"), ("--cases", cases_file(tmp_path))
    assert "better" in evaluate(id, *cases).out
    assert [it["messages"][0]["content"] for it in model.asked[:2]] == ["Be brief.", RULE]
    revised = put(cli, tmp_path, f"{RULE} Please.", "--propose")
    assert f"Evaluate {revised}" in evaluate(id, *cases, code=1).err
    put(cli, tmp_path, "Be very brief.")
    assert f"proposals update {revised}" in evaluate(revised, *cases, code=1).err


@pytest.mark.thorough
def test_a_proposed_deletion_of_a_rule_that_helps_is_worse(cli, evaluate, tmp_path):
    put(cli, tmp_path, RULE)
    cli("rules", "delete", "language", "--propose", "--yes")
    [proposal] = cli("proposals", "list", "--json").json
    result = evaluate(proposal["id"], "--cases", cases_file(tmp_path), "--json", code=1).json
    assert (result["verdict"], result["difference"], result["after"]) == ("worse", -1, "none")


@pytest.mark.thorough
def test_a_proposed_skill_brings_its_cases_and_the_model_never_sees_them(
    cli, evaluate, model, tmp_path
):
    cases = json.dumps({"cases": [{"prompt": "Add.", "checks": CHECKS}]})
    main = f"---\nname: tally\ndescription: Counts.\n---\n{RULE}\n"
    folder = write(tmp_path / "tally", {"SKILL.md": main, "evals/cases.yaml": cases})
    [stored] = cli("push", folder, "--propose", "--json").json["imported"]
    result = evaluate(stored["proposal"], "--json").json
    assert (result["difference"], result["source"]) == (1, "evals/cases.yaml of the proposal")
    assert "not_contains" not in text_of(model.asked)


@pytest.mark.thorough
def test_an_agent_is_the_role_and_a_prompt_is_filled_in(world, cli, evaluate, model, tmp_path):
    world.put("coder", identity=RULE, components=[MIGRATING])
    template = {"template": "In {{style}}: {{task}}"}
    template["arguments"] = [{"name": "style", "required": True}, {"name": "task"}]
    world.admin("content/put", type="prompts", name="coder", definition=template)
    cases = "--cases", cases_file(tmp_path, 1, arguments={"style": "verse"})
    assert "--type agents or --type prompts" in evaluate("coder", *cases, code=1).err
    evaluate("coder", *cases, "--type", "agent")
    role = model.asked[1]["messages"][0]["content"]
    assert role == f"{RULE}\n\n> Applies when: You migrate.\n\n## M\n\nGo slowly."
    evaluate("coder", *cases, "--type", "prompts")
    prompts = [each["messages"][0]["content"] for each in model.asked[2:]]
    assert prompts == ["Do task 0.\nstyle: verse", "In verse: Do task 0."]
    cases_file(tmp_path, 1)
    assert "style: is required" in evaluate("coder", *cases, "--type", "prompts", code=1).err


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("nobody", "No file or item is called nobody"),
        ("./gone.md", "./gone.md is not there"),
        ("0123abcd-1", "proposal"),
    ],
)
def test_what_is_not_there_is_named(cli, evaluate, tmp_path, target, said):
    assert said in evaluate(target, "--cases", cases_file(tmp_path), code=1).err
