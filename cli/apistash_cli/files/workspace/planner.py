"""Plans a whole workspace file: its content by the one planner, and the account around it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from apistash import Json
from apistash.models.kinds import KINDS
from apistash.models.records.core import FOR_LAPTOPS
from apistash.operations import AdminRequest, ops
from apistash_cli.files.breaks import add_breaks
from apistash_cli.files.change import Action, Change
from apistash_cli.files.desired import Desired
from apistash_cli.files.plan import Plan, Planner
from apistash_cli.files.state import State
from apistash_cli.files.walk import OURS
from apistash_cli.files.workspace import people, sign_in
from apistash_cli.files.workspace.checks import Checks
from apistash_cli.files.workspace.content import At, desired_in
from apistash_cli.files.workspace.group_teams import sync_teams
from apistash_cli.files.workspace.model import Workspace
from apistash_cli.files.workspace.outcome import Outcome, outcome_of
from apistash_cli.files.workspace.reader import WorkspaceFile
from apistash_cli.files.workspace.spaces import require_rights
from apistash_cli.remote.api import Api, Refused
from apistash_cli.remote.review import Saving


def plan(
    api: Api,
    file: WorkspaceFile,
    *,
    prune: bool,
    reclaim: bool = False,
    saving: Saving | None = None,
    with_texts: bool = False,
) -> Plan:
    """Checks the file, and orders its changes so that each needs only those before it."""
    workspace = file.workspace
    now = read_state(api, workspace)
    items = desired_in(file, now, prune=prune, reclaim=reclaim)
    outcome = outcome_of(workspace, now, items.values(), prune)
    checks = Checks(outcome, now, file.name_of)
    if errors := [*checks.errors(), *_unpinned(file, items)]:
        raise file.failure(errors)
    planner = Planner(now, "apply", saving or Saving(), workspace.owner_flag, with_texts)
    made = planner.plan(list(items.values()), outcome.goes.items.values())
    if made.refused:
        raise file.failure([(at, made.refused[i]) for at, i in items.items() if i in made.refused])
    if not workspace.space:
        made.changes = list(_Account(outcome, now).around(made.changes))
    # Last, as they may take away the rights that the other changes need.
    own = [("member", now.caller.get("user")), ("connection", now.caller["connection"])]
    made.changes.sort(key=lambda c: (c.kind, c.name) in own and c.action != "create")
    add_breaks(now, made.changes)
    of_files = ((at, told) for at, pointed in file.pointed.items() for told in pointed.warnings())
    made.warnings += [file.told(each) for each in (*of_files, *checks.warnings())]
    left_out = file.entries.reach.left_out.items()
    made.warnings += (f"{path} is left out: {why}" for path, why in left_out if why != OURS)
    return made


def _unpinned(file: WorkspaceFile, items: dict[At, Desired]) -> Iterator[tuple[At, str]]:
    """Refuses an entry that has lost its pin, as it would take a commit that nobody has read."""
    for at, item in items.items():
        if item.other_live_commit and not file.pointed[at].is_pinned:
            cause = f"{file.entries.lock.path.name} has no pin for it, and upstream has moved"
            yield at, f"{cause}. `apistash pull {file.path}` pins the commit that is live"


def read_state(api: Api, file: Workspace, *, content_only: bool = False) -> State:
    now, slug = State.of(api, file.account), file.account
    require_rights(now.caller, file.space)
    if not (now.only_plans or content_only):
        try:
            now.account = api.admin(ops.accounts.get(account=slug))
        except Refused as refused:
            if refused.code != "not_found" or file.space:
                raise
            now.exists = False
            return now
    now.read_items(KINDS, file.space)
    if not (file.space or content_only):
        now.teams = {each["name"]: each for each in api.pages(ops.teams.list(account=slug))}
        now.members = {each["user"]: each for each in api.pages(ops.members.list(account=slug))}
        now.connections = {c["name"]: c for c in api.pages(ops.connections.list(account=slug))}
        now.sign_in = api.admin(ops.sign_in.get(account=slug))
    return now


class _Account:
    """Plans what only the account's own file has: all that is not content."""

    def __init__(self, outcome: Outcome, now: State) -> None:
        self._outcome, self._now, self._file = outcome, now, outcome.workspace

    def around(self, content: list[Change]) -> Iterator[Change]:
        """All of the account's changes, with those of its content in their place."""
        goes = self._outcome.goes
        yield from self._account()
        yield from self._hosts()
        # Removals come first, since they make room in the plan.
        for name in goes.connections:
            yield self._change("delete", "connection", name, ops.connections.revoke(name=name))
        yield from (change for change in content if change.action == "delete")
        for user in goes.members:
            yield self._change("delete", "member", user, ops.members.delete(user=user))
        for name in goes.teams:
            yield self._change("delete", "team", name, ops.teams.delete(name=name))
        yield from people.teams_and_members(self._outcome, self._now)
        yield from (change for change in content if change.action != "delete")
        yield from people.review(self._outcome, self._now)
        yield from self._sign_in()
        yield from people.connections(self._outcome, self._now)

    def _change(self, action: Action, kind: str, name: str, request: AdminRequest[Any]) -> Change:
        return Change(action, kind, name, request.but(account=self._file.account))

    def _account(self) -> Iterator[Change]:
        file, old = self._file, self._now.account
        wanted: Json = {"plan": file.plan.model_dump(exclude_unset=True)} if file.plan else {}
        wanted |= file.given(*FOR_LAPTOPS)
        request: Json = {"account": file.account, "scope": file.scope}
        if old is None:
            yield Change("create", "account", file.account, ops.accounts.put(**request, **wanted))
            return
        if file.plan and file.plan.over(old["limits"]) == old["limits"]:
            del wanted["plan"]  # only the operator may send one
        wanted = {n: value for n, value in wanted.items() if n == "plan" or value != old[n]}
        if wanted:
            fields = list(wanted)
            yield Change(
                "update", "account", file.account, ops.accounts.put(**request, **wanted), fields
            )

    def _hosts(self) -> Iterator[Change]:
        """The allow-list is one field of the account, so a file that gives it gives all of it."""
        old = set(self._now.account["hosts"] if self._now.account else ())
        new = old if self._file.hosts is None else set(self._file.hosts)
        for host in sorted(old - new):
            yield self._change("delete", "host", host, ops.hosts.update(remove=[host]))
        for host in sorted(new - old):
            yield self._change("create", "host", host, ops.hosts.update(allow=[host]))

    def _sign_in(self) -> Iterator[Change]:
        settings = sign_in.wanted(self._file)
        if settings and (fields := sign_in.differing(settings, self._now)):
            name = self._file.account
            change = self._change("update", "sign_in", name, ops.sign_in.put(sign_in=settings))
            change.fields = fields
            if settings.get("groups"):
                change.then = partial(sync_teams, account=name)
            yield change
