"""`apistash eval`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from apistash.models.evaluation import MAX_REPEATS, Report
from apistash.operations import ops
from apistash_cli.commands.content import evaluate_output
from apistash_cli.commands.content.evaluate_target import cases_for, subject_for
from apistash_cli.commands.content.proposal_report import page_of
from apistash_cli.commands.options import (
    AccountOption,
    DryRunOption,
    JsonOption,
    YesOption,
    open_account,
)
from apistash_cli.evals import saved
from apistash_cli.evals.client import Client, choices
from apistash_cli.evals.endpoint import KEY_VARIABLE, Endpoint
from apistash_cli.evals.plan import Plan, plan
from apistash_cli.evals.redaction import Redactor
from apistash_cli.evals.report import for_attaching, report_of
from apistash_cli.evals.runner import Runner, Unreachable
from apistash_cli.evals.schedule import Outcomes, make_runs
from apistash_cli.evals.scoring import Score, Scorer
from apistash_cli.evals.subject import Subject
from apistash_cli.remote.api import Refused
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.system.state import short_id


def evaluate(
    target: Annotated[
        str, typer.Argument(metavar="WHAT", help="A proposal's ID, an item's name, or a file.")
    ],
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The cases. A Skill's own are the default.")
    ] = None,
    client: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Run them in {', '.join(choices())}.")
    ] = None,
    model_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help=f"Or ask this OpenAI-compatible endpoint, with {KEY_VARIABLE}."
        ),
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="The model to ask.")] = "",
    judge_model: Annotated[
        str, typer.Option(metavar="NAME", help="Another model, for `judge` checks.")
    ] = "",
    against: Annotated[
        str | None, typer.Option(metavar="WHAT", help="Compare with this item or file.")
    ] = None,
    type: Annotated[
        str | None, typer.Option("--type", metavar="TYPE", help="Its type, such as rules.")
    ] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", min=1, max=MAX_REPEATS, help="Runs of a case on each side.")
    ] = 1,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, max=32, help="Runs at a time.")] = 1,
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, max=86_400, help="The limit for one run.")
    ] = 600,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again, and do not resume.")] = False,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run cases with and without a change, and say whether it is better, worse or unclear.

    A proposal is compared with the live version, and anything else with none. Worse exits with 1.
    """
    if bool(client) == bool(model_url):
        raise Failure("Pass either --client NAME, or --model-url URL with --model NAME.")
    if model_url and not model:
        raise Failure("--model-url needs --model, with the name of a model that it serves.")
    subject = subject_for(target, against, type, account)
    found = cases_for(subject, cases)
    runner: Runner = Endpoint(model_url) if model_url else Client(client or "", subject.versions)
    planned, redact = plan(subject, found.cases, runner, repeats), Redactor(runner.secrets)
    judge_model = judge_model or model
    with (
        saved.opened(_id_of(subject, runner, model, judge_model)) as kept,
        TemporaryDirectory(prefix="apistash-", ignore_cleanup_errors=True) as folder,
    ):
        scorer = Scorer(runner, model, judge_model, timeout, kept, redact, Path(folder))
        done: Outcomes = {} if fresh else _finished(planned, scorer)
        evaluate_output.announce(subject, planned, runner, len(done), found.warnings)
        if dry_run:
            return evaluate_output.dry_run(planned, len(done), as_json)
        if planned.would_run and len(done) < len(planned.runs):
            output.confirm("Let those run?", yes)
        if fresh:
            kept.forget()
        try:
            outcomes = done | _rest(planned, done, scorer, jobs)
            report = report_of(subject, planned, outcomes, runner.title, found.source, redact)
        except Unreachable as failure:
            raise Failure(
                f"Stopped: {redact(str(failure), 500)}. {_kept(planned, scorer)}"
            ) from None
        except KeyboardInterrupt:
            output.note(f"Stopped. {_kept(planned, scorer)}")
            raise
        page = None
        try:
            page = _attached(subject, report, account)
        except Failure as failure:
            again = "The same command attaches it, with no more runs."
            raise Failure(f"The result is not attached. {failure} {again}") from None
        finally:
            verdict = evaluate_output.show(subject, report, page, as_json)
        if all(isinstance(each, Score) for each in outcomes.values()):
            kept.forget()
        else:
            output.note("The same command makes only the runs that have no score.")
    raise typer.Exit(1 if verdict == "worse" else 0)


def _attached(subject: Subject, report: Report, account: str | None) -> str | None:
    """Attaches the report to its proposal, if it has one, and returns that page's address."""
    if not subject.proposal:
        return None
    at = open_account(account)  # a sign-in's token may have expired during the runs
    sent = for_attaching(report).model_dump(exclude_defaults=True)
    try:
        at.admin(ops.proposals.attach_evaluation(proposal=subject.proposal, report=sent))
    except Refused as refused:
        if refused.code in ("unauthenticated", "rate_limited"):
            raise
        output.warn(f"The result is not attached. {refused}")
        return None
    return page_of(at, subject.proposal)


def _id_of(subject: Subject, runner: Runner, *models: str) -> str:
    versions = (each and each.definition.digest() for each in (subject.before, subject.after))
    return short_id(runner.id, *models, *versions)


def _finished(planned: Plan, scorer: Scorer) -> Outcomes:
    return {run.key: score for run in planned.runs if (score := scorer.finished(run))}


def _rest(planned: Plan, done: Outcomes, scorer: Scorer, jobs: int) -> Outcomes:
    total, rest = len(planned.runs), [run for run in planned.runs if run.key not in done]
    with output.counter("Runs", total, every=max(total // 20, 1)) as tell:
        tell(len(done))
        return make_runs(rest, scorer, jobs, lambda ended: tell(len(done) + ended))


def _kept(planned: Plan, scorer: Scorer) -> str:
    if not (done := len(_finished(planned, scorer))):
        return "No run has finished."
    return (
        f"{done:,} of {len(planned.runs):,} runs are kept, and the same command goes on from there."
    )
