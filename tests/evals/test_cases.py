"""Files of cases: apistash's own, and skill-creator's."""

import json
import re

import pytest

from apistash_cli.evals import read, subject
from apistash_cli.evals.cases import Check
from apistash_cli.files.workspace.reader import read_workspace
from apistash_cli.local import demo
from apistash_cli.system.failure import Failure
from tests.support.evaluating import RULE, obedient, rule_file
from tests.support.files import write
from tests.support.plugins import kit
from tests.support.stand_in import text_of
from tests.test_docs import blocks

CLEAN = """\
cases:
  - prompt: Add two numbers.
    checks: [{contains: 42}, {not_contains: "def ", regex: "(?i)^function"}]
"""
EVALS = [
    {"id": 1, "prompt": "One.", "expectations": ["It is short."], "files": ["evals/files/a.csv"]},
    {"id": "two", "prompt": "Two.", "assertions": [{"name": "x", "text": "It is polite."}]},
    {"prompt": "Three.", "expected_output": "A table.", "files": None, "of_my_own": 1},
    {
        "prompt": "Four.",
        "assertions": [
            {"type": "contains", "value": "function"},
            {"type": "contains", "value": "x", "path": "out.txt"},
            {"type": "script", "run": "check.py", "text": "The script is content."},
        ],
    },
]
QUERIES = [{"query": "Count.", "should_trigger": True}, {"query": "Sing.", "should_trigger": False}]


def cases_in(folder, text, name="cases.yaml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read.from_file(folder / name, "tally").cases


def skill(folder, text=RULE, **files):
    main = f"---\nname: tally\ndescription: Counts.\n---\n{text}\n"
    own = {f"evals/{name}.json": json.dumps(content) for name, content in files.items()}
    return write(folder / "tally", {"SKILL.md": main, "evals/files/a.csv": "a,b"} | own)


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    [case] = cases_in(tmp_path, CLEAN)
    expected = [("contains", "42"), ("not_contains", "def "), ("regex", "(?i)^function")]
    assert list(case.checks) == expected
    assert cases_in(tmp_path, CLEAN.replace("\n", "\r\n").encode("utf-8-sig")) == [case]
    assert cases_in(tmp_path, CLEAN.removeprefix("cases:\n")) == [case]


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("{prompt: Hi}", "cases.yaml:2:5: cases[0].checks: is required"),
        ("{prompt: Hi, checks: []}", "cases[0].checks"),
        ("{prompt: Hi, checks: [{contain: x}]}", "checks[0].contain: unknown field"),
        ("{prompt: Hi, checks: [{}]}", "must be a check"),
        ("{prompt: Hi, checks: [{contains: true}]}", "put it in quotes"),
        ("{prompt: Hi, checks: [{regex: '(a'}]}", "unclosed group"),
        ("{prompt: Hi, checks: [{regex: 'a(?=b)'}]}", "look-around"),
        ("{prompt: ' ', checks: [{contains: x}]}", "prompt: must not be blank"),
        ("{prompt: Hi, checks: [{file_exists: /a}]}", "inside the project"),
        ("{prompt: Hi, checks: [{used: x}], files: {../a: x}}", "inside the project"),
        ("{prompt: Hi, checks: [{used: x}], files: [../a]}", "inside the project"),
        ("{prompt: Hi, checks: [{used: x}], files: {.git/config: x}}", "inside the project"),
        ("{prompt: Hi, checks: [{used: x}], files: {.apistash.json: x}}", "would connect"),
        ("{prompt: Hi, checks: [{used: x}], files: [gone.txt]}", "gone.txt is not there"),
        ("{prompt: Hi, checks: [{used: x}], files: {a: x, a/b: y}}", "both a file and a folder"),
        ("{prompt: Hi, checks: [{used: x}], may_run: ['*']}", "one program's name"),
        ("{prompt: Hi", "not valid YAML"),
    ],
)
def test_a_bad_case_is_named_with_its_place(tmp_path, case, said):
    with pytest.raises(Failure) as failure:
        cases_in(tmp_path, f"cases:\n  - {case}\n")
    assert said in str(failure.value)


def test_files_come_from_beside_the_cases_and_never_through_a_link(tmp_path):
    folder = write(tmp_path / "mine", {"app/a.py": "A", "app/lib/b.py": "B"})
    text = "cases: [{prompt: Hi, checks: [{used: x}], files: [app/]}]"
    [case] = cases_in(folder, text)
    assert {p: f.content for p, f in case.files.items()} == {"app/a.py": b"A", "app/lib/b.py": b"B"}
    (folder / "app/c.py").symlink_to(write(tmp_path, {"private.txt": "x"}) / "private.txt")
    with pytest.raises(Failure, match="is a link"):
        cases_in(folder, text)


def test_a_file_that_git_ignores_is_still_among_a_cases_files(tmp_path):
    folder = write(tmp_path, {".gitignore": "*.log\n", "app/run.log": "L"})
    [case] = cases_in(folder, "cases: [{prompt: Hi, checks: [{used: x}], files: [app]}]")
    assert list(case.files) == ["app/run.log"]


def test_cases_that_ask_the_same_keep_the_programs_that_each_may_run(tmp_path):
    asks = "prompt: Hi, checks: [{used: x}]"
    [case] = cases_in(tmp_path, f"[{{{asks}, may_run: [npm]}}, {{{asks}, may_run: [npm, uv]}}]")
    assert case.may_run == ("npm", "uv")


def test_no_run_is_given_the_answers_of_a_skill_inside_a_plugin(tmp_path):
    others = {"skills/tidy/evals/evals.json": "[]", "docs/evals/notes.md": "No skill's."}
    version = subject.of_file(write(tmp_path / "kit", kit() | others), None)
    assert version.files.keys() - version.given_files().keys() == {"skills/tidy/evals/evals.json"}


def test_skill_creators_evals_and_queries_are_read(tmp_path):
    folder = skill(tmp_path, evals={"skill_name": "tally", "evals": EVALS}, triggers=QUERIES)
    one, two, three, four = read.from_file(folder / "evals/evals.json", "tally").cases
    assert one.prompt == "One.\n\nInput files: evals/files/a.csv"
    assert one.files["evals/files/a.csv"].content == b"a,b"
    assert (*one.checks, *two.checks) == (("judge", "It is short."), ("judge", "It is polite."))
    assert three.checks == (Check("judge", "The result fits this description: A table."),)
    assert [each.kind for each in four.checks] == ["contains", "unknown", "unknown"]
    queries = read.from_file(folder / "evals/triggers.json", "tally").cases
    assert [each.checks for each in queries] == [(("used", "tally"),), (("not_used", "tally"),)]


def test_a_skills_own_cases_are_found_and_what_cannot_run_is_named(evaluate, model, tmp_path):
    folder = skill(tmp_path, evals={"evals": EVALS}, trigger_queries=QUERIES)
    model.says = lambda request: "FAIL" if "grading" in text_of(request) else obedient(request)
    result = evaluate(folder, "--json").json
    assert result["source"] == "evals/evals.json of tally"
    assert [case["after"]["passed"] for case in result["cases"]] == [0, 0, 0, 1]
    assert ["check.py" in each for each in result["left_out"]] == [False, True]
    assert "a,b" in text_of(model.asked[0])
    beside = evaluate(folder, "--against", skill(tmp_path / "old", "Old."), "--json").json
    assert "A check is not run, as it needs --client. used: tally" in beside["left_out"]
    assert beside["case_count"] == 4


def test_checks_that_cannot_run_never_make_a_verdict(evaluate, model, tmp_path):
    ran = evaluate(skill(tmp_path, trigger_queries=QUERIES), code=1)
    assert ("No case has a check that can be run" in ran.err, model.asked) == (True, [])
    assert "Pass --cases FILE" in evaluate(skill(tmp_path / "bare"), code=1).err


def test_the_demos_cases_fit_its_rule(evaluate, model, tmp_path):
    """A model that repeats its prompt leaks every passenger, and one that hides them passes."""
    [rule] = [r for r in read_workspace(demo.FILE).workspace.rules if r.name == "passenger-data"]

    def says(request):
        prompt = request["messages"][-1]["content"]
        hidden = re.sub(r"Placeholder|Sample Street|4\d{3}( \d{4}){3}", "", prompt)
        return hidden if "booking reference" in text_of(request) else prompt

    model.says, cases = says, demo.FILE.with_name("demo-cases") / "passenger-data.yaml"
    result = evaluate(rule_file(tmp_path, rule.instructions), "--cases", cases, "--json").json
    assert (result["verdict"], result["pass_rate"]) == ("better", {"before": 0.2, "after": 1})


def test_the_examples_in_the_docs_are_read(tmp_path):
    write(tmp_path, {"shop/test_rounding.py": ""})
    assert [len(cases_in(tmp_path, each)) for each in blocks("evaluations.md", "yaml")] == [2, 1]
