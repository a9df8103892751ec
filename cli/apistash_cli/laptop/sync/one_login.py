"""Syncs the folders of one login: from the server, from its copy, or with no content at all."""

from contextlib import suppress
from typing import NamedTuple

from apistash_cli.laptop import credentials
from apistash_cli.laptop.credentials import Credential, NoCredential
from apistash_cli.laptop.project import Project, find
from apistash_cli.laptop.sync import layout, usage
from apistash_cli.laptop.sync.ask import Revoked, TooSlow, Unreachable
from apistash_cli.laptop.sync.copy import Copy, Damaged, Superseded, exclusively
from apistash_cli.laptop.sync.layout import Layout, Source
from apistash_cli.laptop.sync.ledger import SWITCHES, Ledger
from apistash_cli.laptop.sync.manifest import PLUGINS, RULES, TYPES, Manifest
from apistash_cli.laptop.sync.outcome import Content, Outcome
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.refresh import Deadlines, News, refresh
from apistash_cli.system.project_file import checkout_of

# In seconds from the start of a sync. A session that has no copy to fall back on waits longer.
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


def credential_for(project: Project, client: str) -> Credential | NoCredential:
    try:
        return credentials.find(project, client)
    except NoCredential as cause:
        return cause


def identity_of(credential: Credential | NoCredential) -> str:
    return "" if isinstance(credential, NoCredential) else credential.identity


class LoginSync(NamedTuple):
    place: Place
    # The outer folders that the client loads too, and that the same login syncs.
    above: list[Place]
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
        earlier, places = self._stored(copy), [self.place, *self.above]
        age, allowed = copy.age()
        has_fallback = earlier and age < allowed and self._is_enough(earlier)
        seconds = BY_HAND if not self.session else WITH_A_COPY if has_fallback else WITH_NONE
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
        if not (manifest and self._is_enough(manifest)):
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
        return outcome._replace(content=Content.of(copy, manifest, self.place, ledger, []))

    def _is_enough(self, manifest: Manifest) -> bool:
        """Whether a session here could start from what has been downloaded."""
        # A Rule that was only just asked for is named as pending, and stops no session.
        needed = (
            i for i in self.place.essential(manifest) if not (i.when_asked and i.type == RULES)
        )
        return all(item.is_ready for item in needed)

    def _stored(self, copy: Copy) -> Manifest | None:
        """The manifest from the last sync, if there was one."""
        if manifest := copy.manifest():
            return manifest
        from apistash_cli.laptop.sync import first_format

        return first_format.adopt(copy, self.place.folder)

    def _laid_out(self, copy: Copy, manifest: Manifest, outcome: Outcome, news: News) -> Outcome:
        if self.account not in ("", manifest.account):
            reason = f"{manifest.account}, and this project belongs to {self.account}"
            return self._without(outcome._replace(status="wrong_account", reason=reason))
        assert isinstance(self.credential, Credential)
        holder = self.credential.holder(manifest.connection)
        owner = f"{holder} of {outcome.url}/o/{manifest.account}"
        source = Source(copy, manifest, owner, self.session.id if self.session else "", [], [])
        above: list[Layout] = []
        for place in self.above:
            above.append(Layout(place, layout.lay_out(source, place, above)[0], frozenset(TYPES)))
        ledger, others = layout.lay_out(source, self.place, above)
        content = Content.of(copy, manifest, self.place, ledger, others)
        if main := self._main_checkout(content):
            layout.lay_out(source, main, above[:1] if above and not above[0].place.root else [])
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

    def _main_checkout(self, content: Content) -> Place | None:
        """From a worktree: the main checkout's folder, if the client takes Plugins from there."""
        place = self.place
        checkout = checkout_of(place.root) if place.root and place.hook.borrows_plugins else None
        if not checkout or checkout.top != place.root or checkout.main == checkout.top:
            return None
        folder = checkout.main / place.formats.folder
        if not (content.placed(PLUGINS) or (folder / SWITCHES).exists()):
            return None
        main = find(checkout.main)
        if not (main and main.root == checkout.main and main.hooks(place.client)):
            return None
        is_same = identity_of(credential_for(main, place.client)) == content.copy.login
        is_same = is_same and main.account in ("", content.manifest.account)
        return Place.of(main, place.client, place.room) if is_same else None

    def _removed(self, copy: Copy, outcome: Outcome) -> Outcome:
        from apistash_cli.laptop.sync.remove import forget

        remarks = tuple(forget(copy.login, self.place))
        return self._without(outcome._replace(remarks=remarks, changed=True))

    def _without(self, outcome: Outcome) -> Outcome:
        """Finishes a sync that has no content. It removes only files whose login has ended.

        Another session may be using any others.
        """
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
    """Whether its login has logged out or been refused, or has not reached the server in time."""
    if not copy.manifest():
        return bool(copy.ended_at())
    age, allowed = copy.age()
    return age >= max(allowed, _LONGEST_SESSION)


def _of_another(other: Layout) -> str:
    return (
        f"This session still loads the files in {other.place.folder}, which were synced earlier "
        f"for {other.ledger.owner}."
    )
