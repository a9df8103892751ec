"""/Users: each member, as the provider sees them. It does not show an admin's suspension."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json
from scim2_models import (
    InvalidValueException,
    Meta,
    MutabilityException,
    NotFoundException,
    SCIMException,
)

from apistash.models.records.core import Member
from apistash.store import sign_ins
from apistash_auth.scim import provision
from apistash_auth.scim.call import Call
from apistash_auth.scim.resources import User, patch_in, resource_in
from apistash_auth.scim.user_ids import id_of, members_with

MAX_BODY_BYTES = 32_000
MAX_OPERATIONS = 100


class Users:
    model = User

    def __init__(self, call: Call) -> None:
        self._call = call

    def find(self, id: str) -> Member:
        if not (found := members_with(self._call, [id])):
            raise NotFoundException(detail="There is no such user.")
        return found[0]

    def candidates(self, equal: dict[str, str]) -> Iterable[Member]:
        """The members that may match these values, by address. The caller filters them exactly."""
        call, values = self._call, [value.lower() for value in equal.values()]
        if "id" in equal:
            return members_with(call, [equal["id"]])
        members: Iterable[Member]
        if name := equal.get("username", "").lower()[: provision.MAX_NAME_CHARACTERS]:
            found = call.store.read(lambda s: sign_ins.member_called(s, call.account, name))
            members = [found] if found else []
        else:
            members = call.store.lists.members(call.account)
        # Looking in the stored text is far cheaper than building each User to match it.
        plain = [value for value in values if value.isascii() and not {'"', "\\"} & set(value)]
        return (
            member
            for member in members
            if not member.scim_deleted
            and all(value in (member.scim_user or member.space.name).lower() for value in plain)
        )

    def show(self, member: Member, with_members: bool = True) -> User:
        address, id = member.space.name, id_of(member)
        attributes: dict[str, Any] = {
            "userName": address,
            "emails": [{"value": address, "type": "work", "primary": True}],
            "active": not member.deactivated,
        }
        user = User.model_validate(from_json(member.scim_user) if member.scim_user else attributes)
        user.id, user.meta = id, Meta(resource_type="User", location=self._call.url("Users", id))
        return user

    def create(self) -> Member:
        user = resource_in(self._call.body(MAX_BODY_BYTES), User)
        user.active = user.active is not False
        return provision.create(self._call, user)

    def replace(self, member: Member) -> Member:
        user = resource_in(self._call.body(MAX_BODY_BYTES), User)
        if user.active is None:
            user.active = not member.deactivated
        return self._update(member, user)

    def patch(self, member: Member) -> Member:
        patch, user = patch_in(self._call.body(MAX_BODY_BYTES), User), self.show(member)
        if len(patch.operations or ()) > MAX_OPERATIONS:
            raise InvalidValueException(detail=f"Send at most {MAX_OPERATIONS} operations.")
        patch.patch(user)
        if not user.emails and "@" not in (user.user_name or "") and user.active is not False:
            raise MutabilityException(detail="A member needs an address, so emails must stay.")
        return self._update(member, user)

    def delete(self, member: Member) -> None:
        provision.delete(self._call, member)

    def _update(self, member: Member, user: User) -> Member:
        try:
            return provision.update(self._call, member, user)
        except SCIMException:
            # A leaver is shut out even if the name or address that came with it is refused.
            if user.active is False:
                as_it_was = self.show(member)
                as_it_was.active = False
                provision.deactivate(self._call, member, as_it_was)
            raise
