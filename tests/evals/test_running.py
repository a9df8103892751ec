"""`apistash eval --model-url`: what the model is asked, and what comes of its answers."""

import os
import signal
import subprocess
import tempfile
import threading
from itertools import count
from pathlib import Path

import pytest

from apistash_cli.system.homes import evaluations_home
from tests.support.command import APISTASH, as_in_a_terminal
from tests.support.evaluating import JAVASCRIPT, PYTHON, RULE, cases_file, obedient, rule_file
from tests.support.files import write
from tests.support.stand_in import text_of


@pytest.fixture
def usual(tmp_path):
    return rule_file(tmp_path), "--cases", cases_file(tmp_path)


def kept():
    return list(Path(evaluations_home()).rglob("*.json"))


def test_a_rule_that_helps_is_better_and_the_sides_differ_in_it_alone(evaluate, model, usual):
    ran = evaluate(*usual, "--json")
    result = ran.json
    assert (result["verdict"], result["difference"], len(result["cases"])) == ("better", 1, 6)
    assert 0 < result["interval"][0] < result["interval"][1] == 1
    assert result["tokens"] == {"before": 14, "after": 20}
    assert result["cases"][0]["before"]["failed"] == ["contains: function", "not_contains: def "]
    assert ran.err.index("12 runs of 6 cases") < ran.err.index("Runs: 1 of 12")
    task, rule = {"role": "user", "content": "Do task 0."}, {"role": "system", "content": RULE}
    assert [each["messages"] for each in model.asked[:2]] == [[task], [rule, task]]
    assert model.asked[2]["messages"][0] == rule  # the other side goes first
    assert (model.keys, kept()) == ({None}, [])


def test_worse_exits_with_1_and_a_rewording_is_unclear(evaluate, usual, tmp_path):
    good, *cases = usual
    worse = evaluate(rule_file(tmp_path, "Be brief.", "bad"), "--against", good, *cases, code=1)
    assert "- Do task 0.\n    language.md: passed 1 of 1\n    bad.md: passed 0" in worse.out
    assert "worse: -100 points" in worse.out
    same = evaluate(rule_file(tmp_path, f"Please: {RULE}", "kind"), "--against", good, *cases)
    assert "unclear: 0 points" in same.out
    assert "would take about" in same.out
    assert "nothing to compare" in evaluate(good, "--against", good, *cases, code=1).err


def test_neither_repeats_nor_copies_of_a_case_are_more_cases(evaluate, model, tmp_path):
    cases = cases_file(tmp_path, 8, prompt="The same.")
    ran = evaluate(rule_file(tmp_path), "--cases", cases, "--repeats", 9, "--jobs", 3, "--json")
    assert (ran.json["verdict"], ran.json["case_count"], len(model.asked)) == ("unclear", 1, 18)
    assert "8 count as 1" in ran.err


def test_a_dry_run_asks_the_model_nothing(evaluate, model, usual):
    assert evaluate(*usual, "--dry-run", "--json").json["runs"] == 12
    assert model.asked == []


def test_a_rate_limit_is_tried_again_and_is_no_score(evaluate, model, usual):
    turn = count()
    model.says = lambda request: obedient(request) if next(turn) % 2 else 429
    result = evaluate(*usual, "--json").json
    assert (result["difference"], result["left_out"], len(model.asked)) == (1, [], 24)


def test_a_run_that_keeps_failing_is_named_and_alone_is_made_again(evaluate, model, usual):
    model.says = lambda r: 500 if f"{RULE}\nuser\nDo task 3" in text_of(r) else obedient(r)
    result = evaluate(*usual, "--json").json
    assert (result["verdict"], result["difference"], result["case_count"]) == ("unclear", 1, 5)
    assert "No score for 1 run with language.md" in result["left_out"][1]
    model.says, model.asked = obedient, []
    assert (evaluate(*usual, "--json").json["verdict"], len(model.asked)) == ("better", 1)


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        (503, "HTTP 503 (No, Bearer [removed]), in 3 cases in a row"),
        (401, "wants a valid key in APISTASH_MODEL_KEY"),
        pytest.param(None, "cannot be reached", marks=pytest.mark.thorough),
    ],
)
def test_an_endpoint_that_goes_down_keeps_the_finished_runs(evaluate, model, usual, trouble, said):
    model.says = lambda request: obedient(request) if len(model.asked) <= 4 else trouble
    error = evaluate(*usual, code=1, APISTASH_MODEL_KEY="plain-words-key").err
    assert said in error
    assert "4 of 12 runs are kept" in error
    assert model.keys == {"Bearer plain-words-key"}
    model.says, model.asked = obedient, []
    assert evaluate(*usual, "--dry-run", "--json", "--fresh").json["done"] == 0
    assert evaluate(*usual, "--dry-run", "--json", "--model", "other").json["done"] == 0
    ran = evaluate(*usual)
    assert "4 are done already" in ran.err
    assert ("better: +100" in ran.out, len(model.asked), kept()) == (True, 8, [])


@pytest.mark.thorough
def test_a_slow_answer_has_no_score_and_a_slow_command_fails(evaluate, model, tmp_path):
    ended, checks = threading.Event(), [{"command": "sleep 60"}]
    model.says = lambda it: "Hi." if len(model.asked) > 1 or ended.wait(60) else None
    given = rule_file(tmp_path), "--cases", cases_file(tmp_path, 2, checks=checks)
    result = evaluate(*given, "--timeout", 2, "--yes", "--json").json
    ended.set()
    assert "took over 2 seconds" in result["left_out"][1]
    assert [case["after"]["failed"] for case in result["cases"]] == [["command: sleep 60"]]


def test_a_changed_item_or_case_is_not_given_the_earlier_runs(evaluate, model, usual, tmp_path):
    model.says = lambda request: obedient(request) if len(model.asked) <= 4 else 401
    evaluate(*usual, code=1)

    def done():
        return evaluate(*usual, "--dry-run", "--json").json["done"]

    cases_file(tmp_path, 7)
    assert done() == 4
    cases_file(tmp_path, checks=[{"contains": "return"}])
    assert done() == 0
    cases_file(tmp_path)
    rule_file(tmp_path, "Something else.")
    assert done() == 0


@pytest.mark.thorough
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_project_and_loses_one_run(
    evaluate, model, usual, tmp_path, sent
):
    reached, ended = threading.Event(), threading.Event()

    def says(request):
        if len(model.asked) == 5:
            reached.set()
            ended.wait(60)
        return obedient(request)

    model.says, temporary = says, tmp_path / "temporary"
    temporary.mkdir()
    with subprocess.Popen(
        [*APISTASH, "eval", *usual, *model.options],
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=as_in_a_terminal,
    ) as process:
        assert reached.wait(60)
        assert "running already" in evaluate(*usual, code=1).err
        assert list(temporary.iterdir())
        process.send_signal(sent)
        assert process.wait(30) != 0
        ended.set()
    assert list(temporary.iterdir()) == []
    assert ("better" in evaluate(*usual).out, len(model.asked)) == (True, 13)


def test_a_command_is_asked_about_and_runs_in_a_throwaway_project(
    evaluate, model, tmp_path, monkeypatch
):
    checkout, temporary = write(tmp_path / "checkout", {"mine.txt": "x"}), tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.chdir(checkout)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    command = 'test -f given.txt -a ! -f mine.txt -a ! -f new -a -z "$MY_TOKEN$GIT_DIR"'
    checks = [{"command": f"{command} && touch new && grep -q function"}]
    cases = cases_file(tmp_path, checks=checks, files={"given.txt": "Some input."})
    asked = evaluate(rule_file(tmp_path), "--cases", cases, code=1).err
    assert (command in asked, "pass --yes" in asked, model.asked) == (True, True, [])
    more = {"MY_TOKEN": "set", "GIT_DIR": str(checkout / ".git")}
    assert "better: +100" in evaluate(rule_file(tmp_path), "--cases", cases, "--yes", **more).out
    assert "Some input." in text_of(model.asked[0])
    assert [each.name for each in (*checkout.iterdir(), *temporary.iterdir())] == ["mine.txt"]


def test_a_check_whose_program_is_missing_is_no_failure_of_the_model(evaluate, tmp_path):
    rule, missing = rule_file(tmp_path), [{"command": "no-such-linter ."}]
    ran = evaluate(rule, "--cases", cases_file(tmp_path, checks=missing), "--yes", code=1)
    assert "needs `no-such-linter`, which is not installed" in ran.err
    unmade = cases_file(tmp_path, 1, checks=[{"command": "./was-to-be-written.sh"}])
    assert evaluate(rule, "--cases", unmade, "--yes", "--json").json["pass_rate"]["after"] == 0


def test_a_judge_is_not_told_the_side_and_its_failure_costs_no_run(evaluate, model, tmp_path):
    checks = [{"judge": "It is JavaScript."}, {"judge": "It adds."}, {"regex": r"a \+ b"}]
    given = (
        rule_file(tmp_path),
        "--cases",
        cases_file(tmp_path, checks=checks),
        "--judge-model",
        "j",
    )
    model.says = lambda request: "Hard to say." if request["model"] == "j" else obedient(request)
    assert "did not answer PASS or FAIL" in evaluate(*given, code=1).err

    def says(request):
        grade = "**PASS**" if JAVASCRIPT in text_of(request) else "FAIL, it is Python"
        return f"1. {grade}\n2: pass" if request["model"] == "j" else obedient(request)

    model.says = says
    result = evaluate(*given, "--json").json
    assert result["verdict"] == "better"
    assert result["cases"][0]["before"]["failed"] == ["judge: It is JavaScript."]
    assert sum(each["model"] == "scripted" for each in model.asked) == 12
    first = {text_of(it) for it in model.asked if it["model"] == "j" and "task 0" in text_of(it)}
    assert len(first) == 2
    assert len({each.replace(JAVASCRIPT, PYTHON) for each in first}) == 1


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--client", "codex"), "Codex is not installed: there is no `codex` on the PATH"),
        (("--client", "notepad"), "must be one of: claude-code, codex"),
        ((), "Pass either --client"),
        (("--model-url", "http://127.0.0.1:1"), "needs --model"),
        (("--model-url", "localhost:8080", "--model", "m"), "must be an address"),
        (("--model-url", "http://me:pw@127.0.0.1", "--model", "m"), "must hold no login"),
    ],
)
def test_a_runner_that_cannot_be_used_is_named(cli, usual, tmp_path, options, said):
    assert said in cli("eval", *usual, *options, code=1, PATH=str(tmp_path)).err
