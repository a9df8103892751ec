"""A proposal in words: what `apistash proposals` prints."""

from apistash import Json
from apistash.analysis.verdict import in_words
from apistash.models.evaluation import Evaluation
from apistash.models.kinds import KINDS
from apistash_cli.commands.content.diff_output import print_differences
from apistash_cli.commands.options import Account
from apistash_cli.commands.references import shown, upstream_in_words
from apistash_cli.system import output

IN_GIT = "Its team keeps it in git. Once this is published, `apistash pull` brings it there."


def page_of(at: Account, id: str) -> str:
    """The address of a proposal's page in the dashboard."""
    return f"{at.api.url}/dashboard/accounts/{at.slug}/proposal?id={id}"


def state_of(proposal: Json) -> str:
    state = str(proposal["state"])
    if state == "open":
        state += f" ({len(proposal['approvals'])} of {proposal['approvals_needed']} approvals)"
    more = [each.replace("_", " ") for each in ("outdated", "awaits_you") if proposal[each]]
    return ", ".join([state, *more])


def change_of(proposal: Json) -> str:
    if proposal["deletes"]:
        return "erases it for good" if proposal["purges"] else "deletes it"
    return f"changes version {proposal['base']}" if proposal["base"] else "new"


def trial_of(proposal: Json) -> str:
    """Who is served it in a trial. Empty if nobody is."""
    if not (trial := proposal["trial"]):
        return ""
    share = [f"{trial['percent']}% of people"] if trial["percent"] else []
    return ", ".join([*trial["people"], *(f"team {name}" for name in trial["teams"]), *share])


def reach_of(detail: Json) -> str:
    """Who is in its trial, and how many people that is: a share of a small team can be nobody."""
    if not ((who := trial_of(detail["proposal"])) and (audience := detail["audience"])):
        return who
    people = output.count(audience["people"], "member")
    return f"{who} ({audience['people_on_trial']:,} of {people})"


def next_step(proposal: Json) -> str:
    id = proposal["id"]
    if proposal["outdated"]:
        return f"Another version went live since. Merge it with `apistash proposals update {id}`."
    if proposal["state"] == "approved":
        return f"It is not live yet. Publish it with `apistash proposals publish {id}`."
    more = proposal["approvals_needed"] - len(proposal["approvals"])
    return f"It needs {output.count(more, 'more approval')}." if proposal["state"] == "open" else ""


def print_detail(detail: Json) -> None:
    proposal = detail["proposal"]
    kind = KINDS[proposal["type"]]
    facts = {
        "Proposal": proposal["id"],
        kind.noun: f"{shown(proposal)} ({change_of(proposal)})",
        "State": state_of(proposal),
        "Authors": proposal["authors"],
        "Saved": output.when(proposal["at"]),
        "Note": proposal["note"],
        "Upstream": upstream_in_words(detail["upstream"]),
        "Beware": " ".join(detail["upstream_caveats"]),
        "Approved by": proposal["approvals"],
        "On trial for": reach_of(detail),
        "In the trial": detail["audience"] and detail["audience"]["in_trial"],
        "Audience": _audience(detail["audience"]),
        "Tokens": _tokens(detail["tokens_before"], detail["tokens_after"]),
    }
    output.fields((name, value) for name, value in facts.items() if value)
    _section("Changes to what it can run", detail["runnable_changes"], "red")
    _section("It lets laptops run", detail["runnable"], "red")
    if not proposal["deletes"]:
        print_differences(detail["differences"], kind.type)
    findings = (f"{f['place']}: {f['message']} {f['remedy']}" for f in detail["findings"])
    _section("Lint", list(findings), "yellow")
    _section("Also changed by the active version", [c["place"] for c in detail["clashes"]], "red")
    _section(
        "Evaluations, as their runners report them", list(map(_evaluation, detail["evaluations"]))
    )
    comments = (
        f"{c['author']}, {output.when(c['at'])}: " + c["text"].replace("\n", "\n    ")
        for c in detail["comments"]
    )
    _section("Comments", list(comments))
    if detail["in_git"]:
        output.say(f"\n{IN_GIT}")
    if detail["steps"] == ["comment"]:
        output.say(
            f"\nSay what you think: `apistash proposals comment {proposal['id']} TEXT`.", "bold"
        )
    elif step := next_step(proposal):
        output.say(f"\n{step}", "bold")


def _section(title: str, lines: list[str], style: str = "") -> None:
    if lines:
        output.say(f"\n{title}", "bold")
        output.say("\n".join(f"  {line}" for line in lines), style)


def _evaluation(given: Json) -> str:
    it = Evaluation.model_validate(given)
    on = " with ".join(filter(None, (it.runner, it.model)))
    where = f"{it.author}, for revision {it.on_revision}, on {on}"
    return f"{it.summary.verdict}: {in_words(it.summary)} ({where})"


def _audience(audience: Json | None) -> str:
    if not audience:
        return ""
    connections = output.count(audience["connections"], "Connection")
    assigned = f"; the role of {audience['assigned']:,}" if audience["assigned"] else ""
    return f"{connections}, of {output.count(audience['people'], 'member')}{assigned}"


def _tokens(before: Json | None, after: Json | None) -> str:
    if not after:
        return ""
    parts = (
        f"{after[when]:,} {when.replace('_', ' ')}"
        + (f" ({after[when] - before[when]:+,})" if before else "")
        for when in ("at_start", "on_demand")
    )
    return f"about {', '.join(parts)}"
