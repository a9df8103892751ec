"""Works out the changes that make an account match a file, in an order that can be resumed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from apistash_cli.commands.content.save_options import Saving
from apistash_cli.files.walk import OURS
from apistash_cli.files.workspace import people, sign_in
from apistash_cli.files.workspace.change import Action, Change
from apistash_cli.files.workspace.checks import Checks
from apistash_cli.files.workspace.content import content_changes
from apistash_cli.files.workspace.items import Items
from apistash_cli.files.workspace.outcome import Outcome, outcome_of
from apistash_cli.files.workspace.reader import WorkspaceFile
from apistash_cli.files.workspace.state import State, read_space, read_state
from apistash_cli.remote.api import Api, Json


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    warnings: list[str]
    # As those of `Items`.
    waiting: list[Change] = field(default_factory=list)
    records: list[Change] = field(default_factory=list)
    # The key that planned it cannot carry it out.
    only_plans: bool = False


def plan(
    api: Api,
    file: WorkspaceFile,
    *,
    prune: bool,
    reclaim: bool = False,
    saving: Saving | None = None,
    with_texts: bool = False,
) -> Plan:
    workspace = file.workspace
    now = read_space(api, workspace) if workspace.space else read_state(api, workspace.account)
    outcome = outcome_of(workspace, now, prune, reclaim)
    checks = Checks(outcome, now, file.name_of)
    if errors := list(checks.errors()):
        raise file.failure(errors)
    items = Items(api, outcome, now, saving or Saving(), with_texts)
    content = list(items.changes(content_changes(api, file, outcome, now)))
    changes = list(_Planner(outcome, now, content).changes())
    # Last, as they may take away the rights that the other changes need.
    own = [("member", now.caller.get("user")), ("connection", now.caller["connection"])]
    changes.sort(key=lambda c: (c.kind, c.name) in own and c.action != "create")
    of_files = ((at, told) for at, pointed in file.pointed.items() for told in pointed.warnings())
    warnings = [file.told(each) for each in (*of_files, *checks.warnings())]
    left_out = file.entries.reach.left_out.items()
    warnings += (f"{path} is left out: {why}" for path, why in left_out if why != OURS)
    return Plan(changes, warnings, items.waiting, items.records, bool(now.caller["plans"]))


class _Planner:
    def __init__(self, outcome: Outcome, now: State, content: list[Change]) -> None:
        self._outcome, self._now, self._file = outcome, now, outcome.workspace
        self._content = content

    def changes(self) -> Iterator[Change]:
        if self._file.space:
            yield from (*self._removals(), *self._content)
            return
        yield from self._account()
        yield from self._hosts()
        # Removals come first, since they make room in the plan.
        yield from self._removals()
        yield from people.teams_and_members(self._outcome, self._now)
        yield from self._content
        yield from people.review(self._outcome, self._now)
        yield from self._sign_in()
        yield from people.connections(self._outcome, self._now)

    def _change(
        self, action: Action, kind: str, name: str, operation: str, /, **request: object
    ) -> Change:
        return Change(action, kind, name, operation, {"account": self._file.account, **request})

    def _account(self) -> Iterator[Change]:
        file, old = self._file, self._now.account
        wanted: Json = {"plan": file.plan.model_dump(exclude_unset=True)} if file.plan else {}
        if file.offline_hours is not None:
            wanted["offline_hours"] = file.offline_hours
        request = {"account": file.account, "scope": file.scope}
        if old is None:
            yield Change("create", "account", file.account, "accounts/put", request | wanted)
            return
        if file.plan and file.plan.over(old["limits"]) == old["limits"]:
            del wanted["plan"]  # only the operator may send one
        if wanted.get("offline_hours") == old["offline_hours"]:
            del wanted["offline_hours"]
        if wanted:
            fields = list(wanted)
            yield Change(
                "update", "account", file.account, "accounts/put", request | wanted, fields
            )

    def _hosts(self) -> Iterator[Change]:
        """The allow-list is one field of the account, so a file that gives it gives all of it."""
        old = set(self._now.account["hosts"] if self._now.account else ())
        new = old if self._file.hosts is None else set(self._file.hosts)
        for host in sorted(old - new):
            yield self._change("delete", "host", host, "hosts/update", remove=[host])
        for host in sorted(new - old):
            yield self._change("create", "host", host, "hosts/update", allow=[host])

    def _sign_in(self) -> Iterator[Change]:
        settings = sign_in.wanted(self._file)
        if settings and (fields := sign_in.differing(settings, self._now)):
            name = self._file.account
            change = self._change("update", "sign_in", name, "sign_in/put", sign_in=settings)
            yield replace(change, fields=fields)

    def _removals(self) -> Iterator[Change]:
        goes = self._outcome.goes
        for name in goes.connections:
            yield self._change("delete", "connection", name, "connections/revoke", name=name)
        for type, space, name in goes.items:
            shown = f"{space}/{name}"
            yield self._change(
                "delete", type[:-1], shown, "content/delete", type=type, space=space, name=name
            )
        for user in goes.members:
            yield self._change("delete", "member", user, "members/delete", user=user)
        for name in goes.teams:
            yield self._change("delete", "team", name, "teams/delete", name=name)
