"""One sync, for one client in one folder: ask, download, lay out, and say how it ended."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from apistash_cli.laptop import credentials
from apistash_cli.laptop.credentials import Credential, NoCredential
from apistash_cli.laptop.project import Project, everywhere
from apistash_cli.laptop.sync import layout, usage
from apistash_cli.laptop.sync.ask import Revoked, TooSlow, Unreachable
from apistash_cli.laptop.sync.copy import Copy, Damaged, Superseded, exclusively
from apistash_cli.laptop.sync.layout import NO_ROLE_FILE, Layout, Source
from apistash_cli.laptop.sync.ledger import Ledger
from apistash_cli.laptop.sync.manifest import Manifest
from apistash_cli.laptop.sync.outcome import Content, Outcome
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.refresh import Deadlines, News, refresh

# Seconds from the start of a sync. With no copy to fall back on, a session waits longer.
WITH_A_COPY, WITH_NONE, BY_HAND = (
    Deadlines(2.4, 7, 5),
    Deadlines(15, 21, 14),
    Deadlines(30, 300, 1800),
)
_ATTEMPTS = 4
_LONGEST_SESSION = 86_400


class Session(NamedTuple):
    """The session whose start hook is running."""

    id: str
    # The subagent that the person started the client as, if any.
    agent: str = ""


def sync(
    project: Project,
    client: str,
    room: int,
    start: Path | None,
    session: Session | None = None,
    given: Credential | None = None,
) -> Outcome:
    """`room` is how much context the hook can give, or 0 if none runs. By hand, it is patient.

    A credential that is `given` is used in place of the one that the hook would find.
    """
    started, place = time.monotonic(), Place.of(project, client, room, start)
    credential = given or _credential(project, client)
    every_folder = everywhere() if project.root else None
    if not (every_folder and every_folder.hooks(client)):
        return _Sync(place, None, project.account, credential, session, started).outcome()
    home = Place.of(every_folder, client, NO_ROLE_FILE if room else 0)
    if home.folder == place.folder:
        place = place._replace(root=None)
        return _Sync(place, None, project.account, credential, session, started).outcome()
    other = _credential(every_folder, client)
    if not isinstance(other, NoCredential) and other.identity == _identity(credential):
        return _Sync(place, home, project.account, credential, session, started).outcome()
    # The client loads the home's files here too, so they must be current and the person told.
    own = _Sync(place, None, project.account, credential, session, started).outcome()
    beside = _Sync(
        home, None, every_folder.account, other, session, started, counts=False
    ).outcome()
    told = list(beside.remarks)
    if beside.content:
        told.append(
            f"{home.formats.title} also loads {home.folder} here, which holds what "
            f"{beside.content.ledger.owner} is served."
        )
    return own._replace(remarks=(*own.remarks, *told))


def _credential(project: Project, client: str) -> Credential | NoCredential:
    try:
        return credentials.find(project, client)
    except NoCredential as cause:
        return cause


def _identity(credential: Credential | NoCredential) -> str:
    return "" if isinstance(credential, NoCredential) else credential.identity


class _Sync(NamedTuple):
    place: Place
    # The client's folder in the person's home, if that is synced with the same login.
    home: Place | None
    # The account that the project names, if any.
    account: str
    credential: Credential | NoCredential
    session: Session | None
    started: float
    # Whether what the session is given is reported as used.
    counts: bool = True

    def outcome(self) -> Outcome:
        if isinstance(self.credential, NoCredential):
            return self._without(Outcome("no_login", self.place, reason=str(self.credential)))
        credential, copy = self.credential, Copy(self.credential.identity)
        failed = Outcome("offline", self.place, credential.url, sign_in_at=credential.sign_in_at)
        for attempt in range(_ATTEMPTS):
            try:
                try:
                    return self._online(credential, copy, attempt)
                except Unreachable as cause:
                    is_slow = isinstance(cause, TooSlow)
                    return self._offline(copy, failed._replace(reason=str(cause), is_slow=is_slow))
            except Revoked:
                return self._removed(copy, failed._replace(status="revoked"))
            except Damaged:
                with suppress(TimeoutError), exclusively():
                    copy.empty()
            except Superseded:
                continue
            except TimeoutError:
                reason = "another sync was holding its files"
                return self._offline(copy, failed._replace(reason=reason, is_slow=True), False)
        reason = "its content kept changing"
        return self._offline(copy, failed._replace(reason=reason, is_slow=True), False)

    def _online(self, credential: Credential, copy: Copy, attempt: int) -> Outcome:
        earlier, places = self._stored(copy), [self.place, *filter(None, [self.home])]
        seconds = BY_HAND if not self.session else WITH_A_COPY if earlier else WITH_NONE
        if attempt:
            seconds = seconds._replace(first_answer=seconds.role_and_rules)
        deadlines = Deadlines(*(self.started + each for each in seconds))
        is_counted = self.session and self.counts and not attempt
        # As a subagent, the session's role is known only from the ledger, so it is reported later.
        at_once = earlier and is_counted and self.session and not self.session.agent
        used = usage.of_session(self.place, earlier) if earlier and at_once else None
        manifest, news = refresh(copy, credential, earlier, places, deadlines, used)
        outcome = self._laid_out(
            copy, manifest, Outcome("current", self.place, credential.url), news
        )
        if outcome.content and self.session and self.counts and not news.has_counted:
            agent = outcome.content.subagent(self.session.agent)
            usage.send(credential, usage.of_session(self.place, manifest, agent))
        if not earlier:
            from apistash_cli.laptop.sync.remove import forget_unused

            forget_unused()
        return outcome._replace(changed=outcome.changed or manifest is not earlier)

    def _offline(self, copy: Copy, outcome: Outcome, may_write: bool = True) -> Outcome:
        manifest = self._stored(copy)
        needed = manifest.essential(self.place.role_in(manifest)) if manifest else []
        if not manifest or not all(item.is_ready for item in needed):
            return self._without(outcome._replace(status="unreachable"))
        age, allowed = copy.age()
        outcome = outcome._replace(age=age, allowed_age=allowed)
        if age >= allowed:
            return self._removed(copy, outcome._replace(status="expired"))
        if may_write:
            return self._laid_out(copy, manifest, outcome, News())
        ledger = Ledger.read(self.place.folder)
        if ledger.login != copy.login:
            ledger = layout.unplaced(self.place, manifest, "Its files are not in place yet.")
        return outcome._replace(content=Content(copy, manifest, self.place, ledger, []))

    def _stored(self, copy: Copy) -> Manifest | None:
        if manifest := copy.manifest():
            return manifest
        from apistash_cli.laptop.sync import first_format

        return first_format.adopt(copy, self.place.folder)

    def _laid_out(self, copy: Copy, manifest: Manifest, outcome: Outcome, news: News) -> Outcome:
        if self.account not in ("", manifest.account):
            reason = f"{manifest.account}, and this project belongs to {self.account}"
            return self._without(outcome._replace(status="wrong_account", reason=reason))
        owner = f"'{manifest.connection}' of {outcome.url}/o/{manifest.account}"
        source = Source(copy, manifest, owner, self.session.id if self.session else "", [], [])
        home = self.home and Layout(self.home, layout.lay_out(source, self.home, None)[0])
        ledger, others = layout.lay_out(source, self.place, home)
        content = Content(copy, manifest, self.place, ledger, others)
        copy.load(content.in_context())
        if copy.unsaved:
            source.remarks.append(
                f"No copy could be kept for working offline: {copy.home}: {copy.unsaved.strerror}."
            )
        source.remarks.extend(
            _of_another(each) for each in others if each.ledger.owner not in ("", owner)
        )
        return outcome._replace(
            content=content,
            news=news,
            remarks=tuple(dict.fromkeys(source.remarks)),
            rewritten=tuple(source.rewritten),
            changed=bool(source.rewritten),
        )

    def _removed(self, copy: Copy, outcome: Outcome) -> Outcome:
        from apistash_cli.laptop.sync.remove import forget

        remarks = tuple(forget(copy.login, self.place))
        return self._without(outcome._replace(remarks=remarks, changed=True))

    def _without(self, outcome: Outcome) -> Outcome:
        """A session with no content takes away no file that another session may be using."""
        remarks = list(outcome.remarks)
        for place in (self.place, *self.place.neighbours()):
            if not (ledger := Ledger.read(place.folder)).login:
                continue
            if _is_over(Copy(ledger.login)):
                from apistash_cli.laptop.sync.remove import forget

                remarks += forget(ledger.login, place)
            elif place is self.place:
                remarks.append(_of_another(Layout(place, ledger)))
        return outcome._replace(remarks=tuple(remarks))


def _is_over(copy: Copy) -> bool:
    """Whether its login has logged out or been refused, or has not been vouched for in time."""
    if not copy.manifest():
        return bool(copy.ended_at())
    age, allowed = copy.age()
    return age >= max(allowed, _LONGEST_SESSION)


def _of_another(other: Layout) -> str:
    return (
        f"This session still loads the files in {other.place.folder}, which were synced earlier "
        f"for {other.ledger.owner}."
    )
