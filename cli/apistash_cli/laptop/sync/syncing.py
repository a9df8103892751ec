"""One sync: asks whether anything changed, and decides what a session may use."""

import time
from collections.abc import Callable
from typing import NamedTuple

from apistash import __version__
from apistash_cli.laptop.hook import reporting
from apistash_cli.laptop.sync import credentials
from apistash_cli.laptop.sync.copies import Copy, shared_rules
from apistash_cli.laptop.sync.credentials import Credential
from apistash_cli.laptop.sync.disk import Json, short_id
from apistash_cli.laptop.sync.server import Revoked, Unreachable, ask
from apistash_cli.laptop.sync.target import Target


class Patience(NamedTuple):
    """Seconds from the start of a sync."""

    first_answer: float
    role_and_rules: float
    other_texts: float
    skill_files: float


AT_SESSION_START = Patience(2.4, 7, 5, 2.4)
BY_HAND = Patience(30, 300, 600, 1800)


class Outcome(NamedTuple):
    # "current" or "offline", or one with no content: "expired", "unreachable", "revoked",
    # "no_login".
    status: str
    copy: Copy
    url: str = ""
    reason: str = ""
    # What this sync had to say about files, beyond the record's standing `notices`.
    remarks: tuple[str, ...] = ()
    changed: bool = False
    sign_in_at: str = ""
    # For a reviewer, how many are open.
    proposals: int = 0

    @property
    def has_content(self) -> bool:
        return self.status in ("current", "offline")


class Superseded(Exception):
    """The server's content changed between two requests of one sync."""


def sync(
    target: Target,
    patience: Patience,
    session: str = "",
    credential: Credential | None = None,
    given: Callable[[Copy], Json] | None = None,
) -> Outcome:
    """For a session's start, `given` reports what it gets from a copy, so that it is counted."""
    started, copy = time.monotonic(), Copy.of(target)
    if (credential := credential or credentials.find(target)) is None:
        return _without_content(Outcome("no_login", copy), [copy])
    try:
        for attempt in range(3):
            deadline = patience.role_and_rules if attempt else patience.first_answer
            asked_at, known = time.time(), known_state(target, copy, credential)
            known |= {"used": given(copy)} if known and given else {}
            answer = ask(credential, "/v1/sync", known, started + deadline)
            current = Outcome("current", copy, credential.url, proposals=answer.get("proposals", 0))
            if answer["status"] == "unchanged":
                copy.confirm(answer["offline_hours"])
                return current
            from apistash_cli.laptop.sync.updating import Update

            update = Update(target, copy, credential, answer | {"asked_at": asked_at})
            try:
                update.fetch(started, patience)
                remarks = update.install(session, fingerprint(target, credential))
            except Superseded:
                continue
            if given:
                reporting.send(credential, given(copy))
            return current._replace(remarks=remarks, changed=True)
        raise Unreachable("its content kept changing")
    except Revoked:
        same_key = [c for c in Copy.every() if c.record.get("identity") == credential.identity]
        revoked = Outcome("revoked", copy, credential.url, sign_in_at=credential.sign_in_at)
        return _without_content(revoked, [copy, *same_key])
    except Unreachable as error:
        return _offline(copy, credential, str(error))
    except TimeoutError:
        return _offline(copy, credential, "another sync is holding this project")


def known_state(target: Target, copy: Copy, credential: Credential) -> Json:
    """The request that lets the server answer "unchanged", if the files here are as they were."""
    state = copy.record.get("state")
    same = copy.record.get("fingerprint") == fingerprint(target, credential)
    return {"state": state} if state and same and copy.is_intact() else {}


def fingerprint(target: Target, credential: Credential) -> str:
    """All that decides the files, other than the server's content."""
    accepted = target.choices().get("accepted")
    return short_id(__version__, credential.identity, target, accepted, shared_rules(target))


def _offline(copy: Copy, credential: Credential, reason: str) -> Outcome:
    copy.reload()
    outcome = Outcome("offline", copy, credential.url, reason)
    if copy.record.get("identity") != credential.identity or "items" not in copy.record:
        return _without_content(outcome._replace(status="unreachable"), [copy])
    age, allowed = copy.age()
    if age >= allowed:
        return _without_content(outcome._replace(status="expired"), [copy])
    return outcome


def _without_content(outcome: Outcome, copies: list[Copy]) -> Outcome:
    if not any(copy.record for copy in copies):
        return outcome
    from apistash_cli.laptop.sync.updating import remove_all

    remarks = [remark for copy in copies if copy.record for remark in remove_all(copy)]
    return outcome._replace(remarks=tuple(dict.fromkeys(remarks)), changed=True)
