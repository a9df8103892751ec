"""Creates and changes an item of any type. The caller has already authorized that."""

from collections.abc import Sequence
from typing import Any

from apistash.access import rules
from apistash.models.definitions.base import Definition
from apistash.models.definitions.renaming import renamed
from apistash.models.errors import Refusal, bad_field
from apistash.models.fields import NOUNS
from apistash.models.kinds import KINDS, ContentType
from apistash.models.records.core import Head, Version, now
from apistash.models.space import Space
from apistash.models.upstream import Upstream
from apistash.services.author import Author
from apistash.services.versions.commit import commit, require_bypass
from apistash.services.versions.load import (
    definition_of,
    file_reader,
    is_vetted,
    not_found,
    version_of,
)
from apistash.services.versions.removal import without_proposals
from apistash.services.versions.save import published, save
from apistash.store.failures import Stale
from apistash.store.transaction import Transaction


def create(
    author: Author,
    space: Space,
    type: ContentType,
    name: str,
    definition: Definition,
    note: str = "",
    *,
    contents: Sequence[bytes] = (),
    upstream: Upstream | None = None,
    **settings: Any,
) -> Head:
    """Creates an item. `contents` are its unstaged files, and `settings` fields of its head."""
    definition.check_name(name)
    transaction, definition = author.begin(), definition.named(name)
    # A proposed item of that name becomes this one, and its proposals are then changes to it.
    draft = author.store.read(lambda snapshot: snapshot.head(space, type, name, drafts=True))
    if draft and not draft.is_draft:
        raise Stale
    held = not author.in_person and rules.needs_approval(type, space)
    marks = {"note": note, "held": held, "upstream": upstream}
    saved = save(transaction, author, draft or (space, name), definition, contents, **marks)
    head = saved.onto(draft) if draft else saved.as_draft(space, type, name)
    head = head.but(**published(saved.version), **settings)
    details = require_bypass(author, space) | {"version": head.active, "exposed": head.exposed}
    commit(transaction, author, draft, head, "create", **details)
    return head


def revise(
    author: Author,
    head: Head,
    definition: Definition,
    note: str = "",
    *,
    contents: Sequence[bytes] = (),
    upstream: Upstream | None = None,
    **settings: Any,
) -> Head:
    """Saves and publishes a version, if the content differs from the active one's."""
    definition = definition.named(head.name)
    if definition.digest() == head.digest and not (upstream and upstream.is_news_to(head.upstream)):
        return configure(author, head, **settings)
    transaction = author.begin()
    held = not author.in_person and rules.needs_approval(head.type, head.space)
    marks = {"note": note, "held": held, "upstream": upstream or head.upstream}
    saved = save(transaction, author, head, definition, contents, **marks)
    new = saved.onto(head).but(**published(saved.version), **settings)
    details = require_bypass(author, head.space) | _differing(head, settings)
    commit(transaction, author, head, new, "update", version=new.active, **details)
    return new


def amend(author: Author, head: Head, definition: Definition, note: str) -> Head:
    """Publishes a mechanical change to a private item. It is vetted only if the item was."""
    transaction, [vetted] = author.begin(), is_vetted(author.store, [head])
    saved = save(transaction, author, head, definition, note=note, vetted=vetted)
    new = saved.onto(head).but(**published(saved.version))
    commit(transaction, author, head, new, "update", version=new.active)
    return new


def vet(author: Author, head: Head) -> Head:
    """Records that a person has read the active version. If an agent left it hidden, exposes it."""
    exposed = head.exposed or bool(head.unreviewed_author)
    if (new := head.but(vetted=True, exposed=exposed, unreviewed_author="")) == head:
        return head
    version, transaction = version_of(author.store, head, head.active), author.begin()
    transaction.put(version.but(vetted=True, held=version.held and not exposed))
    commit(transaction, author, head, new, "approve", version=head.active, was=head.active)
    return new


def configure(author: Author, head: Head, **settings: Any) -> Head:
    if (new := head.but(**settings)) == head:
        return head
    changes = _differing(head, settings)
    verb = "configure" if new.exposed == head.exposed else "expose" if new.exposed else "unexpose"
    transaction = author.begin()
    if verb == "expose" and (version := version_of(author.store, head, head.active)).held:
        transaction.put(version.but(held=False))
    commit(transaction, author, head, new, verb, **changes)
    return new


def activate(author: Author, head: Head, number: int, **settings: Any) -> Head:
    if number == head.active:
        return head
    if not rules.was_live(head, version := version_of(author.store, head, number)):
        if not author.in_person:  # to a model, a version that it may not read does not exist
            raise not_found(head.type)
        raise bad_field("was never approved, so it cannot be made active", "version")
    transaction = author.begin()
    new = serving(transaction, author, head, version, head.name).but(**settings)
    commit(transaction, author, head, new, "activate", version=number, was=head.active)
    return new


def rename(author: Author, head: Head, name: str, taken: Head | None, **settings: Any) -> Head:
    """Renames an item within its space. `taken` is what has the new name now, if anything."""
    if name == head.name:
        return head
    require_free(taken)
    transaction, new = author.begin(), head
    if KINDS[head.type].has_files:
        new = serving(transaction, author, head, version_of(author.store, head, head.active), name)
    commit(
        transaction, author, head, new := new.but(name=name, **settings), "rename", was=head.name
    )
    return new


def move(author: Author, head: Head, space: Space, name: str) -> Head:
    """Moves a private item, with its history, to a free name in a shared space, hidden.

    Its active text becomes a new version. The older ones were never live there.
    """
    transaction, [vetted] = author.begin(), is_vetted(author.store, [head])
    definition, contents = under_name(author, head, head.active, name)
    held = not vetted and rules.needs_approval(head.type, space)
    marks = {"note": f"From {head.space.name}", "vetted": vetted, "held": held}
    saved = save(transaction, author, head.but(name=name), definition, contents, **marks)
    new = saved.onto(head).but(**published(saved.version), first_live=saved.version.number)
    new = new.but(space=space, name=name, managed=False, in_space_file=False)
    new = without_proposals(transaction, author, new)
    if new.exposed:  # it was written for one person, and nobody has decided that the team gets it
        by_maintainer = not KINDS[head.type].callable
        new = new.but(exposed=False, unreviewed_author=author.actor, open_to_expose=by_maintainer)
    commit(transaction, author, head, new, "move", was=f"{head.space.label}/{head.name}")
    return new


def require_free(taken: Head | None) -> None:
    if taken:
        raise Refusal("already_exists", f"That {NOUNS[taken.type]} exists already.")


def require_version(head: Head, expected: int | None) -> None:
    """Refuses unless this version is active. None accepts any, and 0 expects a new item."""
    if expected == 0:
        require_free(head)
    if expected not in (None, head.active):
        raise Refusal(
            "version_conflict",
            f"The active version is {head.active}. Read it, and make the change again on that.",
            current_version=head.active,
        )


def serving(
    transaction: Transaction, author: Author, head: Head, version: Version, name: str
) -> Head:
    """The head once it serves a version under a name.

    A folder's name is in its main file, so one that says another is saved again as a new version.
    """
    if KINDS[head.type].has_files:
        definition, contents = under_name(author, head, version.number, name)
        if contents:
            marks = version.model_dump(include={"vetted", "held"}) | {"upstream": version.upstream}
            marks["note"] = f"Version {version.number}, named {name}"
            saved = save(transaction, author, head.but(name=name), definition, contents, **marks)
            head, version = saved.onto(head), saved.version
    return head.but(**published(version) | {"updated_at": now()})


def under_name(
    author: Author, head: Head, number: int, name: str
) -> tuple[Definition, list[bytes]]:
    """A version's definition as it must be under a name, and any file that this changes."""
    definition = definition_of(author.store, head, number)
    return renamed(definition, name, file_reader(author.store, head.id))


def _differing(head: Head, settings: dict[str, Any]) -> dict[str, Any]:
    """Those of the settings that change, for the audit log."""
    untold = ("open_to_expose", "applied", "source_name", "source_digest")
    told = (name for name in settings if name not in untold)
    changed = (name for name in told if getattr(head, name) != settings[name])
    return {Head.model_fields[name].alias or name: settings[name] for name in changed}
