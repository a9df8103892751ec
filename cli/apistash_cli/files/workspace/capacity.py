"""Finds what a workspace file would take over the account's plan."""

from collections import Counter
from collections.abc import Iterable, Iterator

from apistash.models.plan import Plan
from apistash.models.records.core import usage_of
from apistash.models.space import Space
from apistash_cli.files.desired import ItemKey
from apistash_cli.files.state import State
from apistash_cli.files.workspace.outcome import Outcome
from apistash_cli.text.data_file import Problem


def excesses(outcome: Outcome, now: State) -> Iterator[Problem]:
    file, account = outcome.workspace, now.account
    if file.space and account is None:  # a plan-only key is not told the plan
        return
    limits: dict[str, int] = account["limits"] if account else Plan().over({})
    limits = file.plan.over(limits) if file.plan else limits
    for what, used in _usage(outcome, now).items():
        if used > max(limits[what], account["usage"][what] if account else 0):
            told = f"this comes to {used:,} {what}, and the plan's capacity is {limits[what]:,}"
            yield ("agents" if what == "catalog_bytes" else what,), told
    # Of a space's own limits, only what the file lists is counted. The server counts the rest.
    weights = Counter[tuple[str, str]]()
    for (_, space, _), item in outcome.listed.items():
        weights.update({(space, what): n for what, n in item.definition.weights().items()})
    for (space, what), used in weights.items():
        if used > limits[what]:
            told = f"this comes to {used:,} {what} in {space}"
            yield ("rules",), f"{told}, and the plan's capacity is {limits[what]:,}"


def _usage(outcome: Outcome, now: State) -> Counter[str]:
    """The whole account's, once the file is applied."""
    file, stays, usage = outcome.workspace, outcome.stays, Counter[str]()
    if file.space and now.account:  # to which the other spaces add
        usage.update(now.account["usage"])
        usage.subtract(_of_items((key, item["description"]) for key, item in now.items.items()))
    else:
        usage["teams"] = len(file.teams) + len(stays.teams)
        usage["members"] = len(file.members) + len(stays.members)
        usage["connections"] = len(file.connections) + len(stays.connections)
    usage.update(_of_items((key, item["description"]) for key, item in stays.items.items()))
    usage.update(_of_items((key, i.definition.description) for key, i in outcome.listed.items()))
    return usage


def _of_items(descriptions: Iterable[tuple[ItemKey, str]]) -> Counter[str]:
    usage = Counter[str]()
    for (type, label, name), description in descriptions:
        usage.update(usage_of(type, Space.labelled(label), name, description))
    return usage
