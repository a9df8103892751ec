"""Writes what the provider says of a user to a member."""

from contextlib import suppress

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from scim2_models import Context, InvalidValueException, UniquenessException

from apistash.models.addresses import require_deliverable
from apistash.models.errors import Refusal
from apistash.models.fields import Email
from apistash.models.records import core as r
from apistash.models.records.sign_in import Alias
from apistash.models.space import Space
from apistash.services.people.groups import Grouping, moves
from apistash.store import sign_ins
from apistash.store.snapshot import Snapshot
from apistash_auth.scim.call import Call
from apistash_auth.scim.resources import User

# Each of the member's calls reads these.
MAX_KEPT_BYTES = 2_000
MAX_NAME_CHARACTERS = 254

_EMAIL: TypeAdapter[str] = TypeAdapter(Email)


def create(call: Call, user: User) -> r.Member:
    """Makes a member, or adopts one whom an admin added or who joined by signing in."""
    names = _names_of(user)
    holders = [member for member, _ in _holders(call, names).values() if member]
    if holders and holders[0].provisioned:
        raise _taken(holders[0])
    space = Space(account=call.account, id=r.new_id(), kind="user", name=names[0])
    return update(call, holders[0] if holders else r.Member(space=space), user)


def update(call: Call, old: r.Member, user: User) -> r.Member:
    names = _names_of(user)
    held = _holders(call, [name for name in names if name not in old.scim_names])
    for holder, _ in held.values():
        if holder and holder.space != old.space:
            raise _taken(holder)
    new = old.but(
        provisioned=True,
        scim_user=_kept(user),
        scim_names=names,
        deactivated=old.deactivated if user.active is None else not user.active,
    )
    _write(call, old, new, *(alias.but(member=new.space) for _, alias in held.values()))
    return new


def deactivate(call: Call, old: r.Member, user: User) -> None:
    """Deactivates a member. It changes no name, so a clash of names cannot stop it."""
    _write(call, old, old.but(deactivated=True, scim_user=old.scim_user and _json(user)))


def delete(call: Call, old: r.Member) -> None:
    """The member stays with all they own, but is shut out and in none of the groups."""
    grouping = Grouping.read(call.author)
    new = grouping.placed(old, [], grouping.teams_given(old.scim_groups))
    _write(call, old, new.but(provisioned=True, deactivated=True, scim_deleted=True, scim_user=""))


def _write(call: Call, old: r.Member, new: r.Member, *aliases: Alias) -> None:
    if new == old:
        return
    author, action = call.author, "update"
    transaction = author.begin()
    transaction.put(new, *aliases)
    for alias in Alias.all_of(old):
        if alias.name not in new.scim_names:
            transaction.discard(alias)
    if not old.revision:
        action = "create"
        transaction.put(r.Header(space=new.space))
        author.use(transaction, {"members": 1})
    elif new.scim_deleted:
        action = "deprovision"
    elif new.deactivated != old.deactivated:
        action = "deactivate" if new.deactivated else "reactivate"
    details = moves(old, new) | {"known_as": new.scim_names, "active": not new.deactivated}
    entry = author.entry(f"member.{action}", new.space.name, new.space)
    transaction.commit(entry.but(details=details))


def _holders(call: Call, names: list[str]) -> dict[str, tuple[r.Member | None, Alias]]:
    """For each name, the member who has it, and the record that claims it as it now stands."""

    def holder(snapshot: Snapshot, name: str) -> tuple[r.Member | None, Alias]:
        free = Alias(account=call.account, name=name, member=call.author.account.tenant.space)
        member = sign_ins.member_called(snapshot, call.account, name)
        return member, snapshot.in_place_of(free) or free

    return call.store.read(lambda snapshot: {name: holder(snapshot, name) for name in names})


def _taken(holder: r.Member) -> UniquenessException:
    told = f"That name or address belongs to the member {holder.space.name}."
    if holder.scim_deleted:
        told += (
            " Their user was deleted, and their content and keys are still here. An admin can run"
            " `apistash members hand-over` and `apistash members remove` to free it."
        )
    return UniquenessException(detail=told)


def _names_of(user: User) -> list[str]:
    """The address, which is the one that the provider gives at sign-in, and then the userName."""
    name = (user.user_name or "").lower()
    if not name.strip() or len(name) > MAX_NAME_CHARACTERS:
        raise InvalidValueException(detail=f"userName takes 1 to {MAX_NAME_CHARACTERS} characters.")
    emails = sorted(user.emails or (), key=lambda each: (not each.primary, each.type != "work"))
    given = next((each.value for each in emails if each.value), name)
    # Lower-casing can turn another script's letter into an ASCII one, and so into somebody else.
    if any(text.lower().isascii() != text.isascii() for text in (given, user.user_name or "")):
        raise InvalidValueException(detail="A name has a letter that only looks like an ASCII one.")
    with suppress(ValidationError, Refusal):
        address = _EMAIL.validate_python(given)
        require_deliverable(address)
        return list(dict.fromkeys([address, name]))
    raise InvalidValueException(
        detail="A member needs an e-mail address. Send one in emails, or as the userName."
    )


def _kept(user: User) -> str:
    if len((text := _json(user)).encode()) > MAX_KEPT_BYTES:
        raise InvalidValueException(
            detail=f"A user's names and addresses may take {MAX_KEPT_BYTES:,} bytes in all."
        )
    return text


def _json(user: User) -> str:
    attributes = user.model_dump(scim_ctx=Context.RESOURCE_CREATION_REQUEST)
    return to_json({k: v for k, v in attributes.items() if k != "schemas"}).decode()
