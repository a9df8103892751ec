"""/Groups: the provider's groups. One that the settings map decides who is in its team."""

from collections.abc import Iterable
from functools import cached_property

from scim2_models import InvalidValueException, Meta, NotFoundException, UniquenessException

from apistash.models.records import sign_in as s
from apistash.models.records.core import new_id
from apistash.store import sign_ins
from apistash_auth.scim.call import Call
from apistash_auth.scim.membership import Membership
from apistash_auth.scim.regroup import regroup
from apistash_auth.scim.resources import Group, patch_in, resource_in
from apistash_auth.scim.user_ids import id_of

MAX_BODY_BYTES = 2_000_000
MAX_NAME_CHARACTERS = 256


class Groups:
    model = Group

    def __init__(self, call: Call) -> None:
        self._call = call

    def find(self, id: str) -> s.Group:
        if found := [group for group in self._sent.groups if group.id == id]:
            return found[0]
        raise NotFoundException(detail="There is no such group.")

    def candidates(self, equal: dict[str, str]) -> Iterable[s.Group]:
        return self._sent.groups

    def show(self, group: s.Group, with_members: bool = True) -> Group:
        url = self._call.url
        ids = self._members.get(group.id, []) if with_members else []
        return Group.model_validate(
            {
                "id": group.id,
                "displayName": group.name,
                "externalId": group.external_id or None,
                "members": [{"value": id, "$ref": url("Users", id)} for id in ids],
                "meta": Meta(resource_type="Group", location=url("Groups", group.id)),
            }
        )

    def create(self) -> s.Group:
        return self._put(None)

    def replace(self, group: s.Group) -> s.Group:
        return self._put(group)

    def patch(self, group: s.Group) -> s.Group:
        patch, membership = patch_in(self._call.body(MAX_BODY_BYTES), Group), Membership()
        resource = self.show(group, with_members=False)
        if others := [each for each in patch.operations or () if not membership.absorb(each)]:
            patch.model_copy(update={"operations": others}).patch(resource)
        return self._save(group, resource, membership)

    def delete(self, group: s.Group) -> None:
        regroup(self._call, self._sent, group, None, Membership(whole=True))

    def _put(self, old: s.Group | None) -> s.Group:
        body = self._call.body(MAX_BODY_BYTES)
        membership = Membership.taken_from(body)
        resource = resource_in(body, Group)
        old = old or self._cut_off(resource)
        # Okta's PUT has no externalId, and a team may be mapped by it.
        resource.external_id = resource.external_id or (old.external_id if old else None)
        return self._save(old, resource, membership)

    def _cut_off(self, resource: Group) -> s.Group | None:
        """The group that this same POST began to make."""
        asked = (resource.display_name, resource.external_id or "")
        unfinished = (each for each in self._sent.groups if each.unfinished)
        return next((each for each in unfinished if (each.name, each.external_id) == asked), None)

    def _save(self, old: s.Group | None, resource: Group, membership: Membership) -> s.Group:
        name, external_id = resource.display_name or "", resource.external_id or ""
        if not name.strip() or max(len(name), len(external_id)) > MAX_NAME_CHARACTERS:
            raise InvalidValueException(
                detail=f"displayName and externalId take 1 to {MAX_NAME_CHARACTERS} characters."
            )
        if any(each != old and each.name.lower() == name.lower() for each in self._sent.groups):
            raise UniquenessException(detail="Another group has that displayName.")
        new = s.Group(id=old.id if old else new_id(), name=name, external_id=external_id)
        regroup(self._call, self._sent, old, new, membership)
        return new

    @cached_property
    def _sent(self) -> s.Groups:
        return self._call.store.read(lambda snapshot: sign_ins.groups(snapshot, self._call.account))

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        """The Users' IDs in each group."""
        found: dict[str, list[str]] = {}
        for member in self._call.store.lists.members(self._call.account):
            for group in member.scim_groups:
                found.setdefault(group, []).append(id_of(member))
        return found
