"""What `apistash eval` prints, before its runs and after them."""

from apistash.analysis.paired import FEWEST_CASES
from apistash.analysis.verdict import in_words, most_changed, summary_of
from apistash.models.evaluation import Report, Side
from apistash_cli.evals.plan import Plan
from apistash_cli.evals.runner import Runner
from apistash_cli.evals.subject import Subject, label_of
from apistash_cli.system import output
from apistash_cli.system.output import count

_STYLES = {"better": "bold green", "worse": "bold red", "unclear": "bold yellow"}


def announce(subject: Subject, plan: Plan, runner: Runner, done: int, warnings: list[str]) -> None:
    sides = f"{label_of(subject.after)} beside {label_of(subject.before)}"
    output.note(f"Evaluating {subject.title}: {sides}, on {runner.title}.", "")
    said = f"{count(len(plan.runs), 'run')} of {count(len(plan.cases), 'case')}"
    if judged := sum(bool(run.sentences) for run in plan.runs):
        said += f", and {judged:,} more for a judge"
    output.note(f"That is {said}." + (f" {done:,} are done already." if done else ""), "")
    if len(plan.cases) < FEWEST_CASES:
        output.warn(f"A verdict takes at least {FEWEST_CASES} cases, so this will be unclear.")
    for each in (*warnings, *plan.left_out):
        output.warn(each)
    if plan.would_run:
        output.note("These can run on this machine, with your rights:", "yellow")
    for each in plan.would_run:
        output.note(f"  {each}", "yellow")


def dry_run(plan: Plan, done: int, as_json: bool) -> None:
    facts = {"runs": len(plan.runs), "done": done, "would_run": plan.would_run}
    output.report(as_json, facts | {"left_out": plan.left_out}, "Nothing was run.")


def show(subject: Subject, report: Report, page: str | None, as_json: bool) -> str:
    """Prints the result, and returns the verdict. `page` is where the result was attached."""
    if page:
        output.note(f"Its reviewers can read the result at {page}")
    summary = summary_of(report.cases)
    before, after = label_of(subject.before), label_of(subject.after)
    if as_json:
        sides = {"before": before, "after": after, "proposal": subject.proposal or None}
        whole = summary.model_dump() | sides | {"attached": bool(page)} | report.model_dump()
        output.print_json(whole)
        return summary.verdict
    for case in most_changed(report.cases):
        output.say(f"{'+' if case.difference > 0 else '-'} {case.name}")
        for label, side in ((before, case.before), (after, case.after)):
            output.say(f"    {label}: {_how_it_went(side)}", "dim")
    same = summary.case_count - summary.improved - summary.worsened
    rates, tokens = summary.pass_rate, summary.tokens
    lines = [
        ("Cases", f"{summary.improved:,} better, {summary.worsened:,} worse, {same:,} the same"),
        ("Passed", f"{rates.after:.0%} with {after}, and {rates.before:.0%} with {before}"),
    ]
    if tokens:
        used = f"{tokens.after:,.0f} with {after}, and {tokens.before:,.0f} with {before}"
        lines.append(("Tokens a run", used))
    output.fields([*lines, *(("Left out", each) for each in report.left_out)])
    output.say(f"{summary.verdict}: {in_words(summary)}", _STYLES[summary.verdict])
    return summary.verdict


def _how_it_went(side: Side) -> str:
    said = f"passed {side.passed} of {side.runs}"
    return f"{said}, and failed {'; '.join(side.failed)}" if side.failed else said
