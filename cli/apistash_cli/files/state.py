"""What an account holds now, as far as a plan needs to know."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.kinds import ContentType
from apistash.operations import AdminRequest, ops
from apistash_cli.files.desired import ItemKey, stored_key
from apistash_cli.files.seen import Seen
from apistash_cli.remote.api import Api
from apistash_cli.remote.batches import answers


@dataclass
class State:
    api: Api
    slug: str
    caller: Json
    items: dict[ItemKey, Json] = field(default_factory=dict)
    # The rest is read only for a workspace file.
    account: Json | None = None
    teams: dict[str, Json] = field(default_factory=dict)
    members: dict[str, Json] = field(default_factory=dict)
    connections: dict[str, Json] = field(default_factory=dict)
    sign_in: Json = field(default_factory=dict)
    exists: bool = True
    # Answers about the items that are being compared, by their requests.
    _answers: dict[str, Json] = field(default_factory=dict)

    @classmethod
    def of(cls, api: Api, slug: str) -> "State":
        return cls(api, slug, api.admin(ops.whoami()))

    @property
    def only_plans(self) -> bool:
        """Whether the key can only plan. Such a key sees the content, and no people."""
        return bool(self.caller.get("plans"))

    def read_items(self, types: Iterable[ContentType], space: str | None = None) -> None:
        for type in types:
            found = self.api.pages(ops.content.list(account=self.slug, type=type, space=space))
            self.items |= {stored_key(each): each for each in found}

    @cached_property
    def review(self) -> dict[str, int]:
        """The approvals that each space with review needs."""
        if self.only_plans or not self.exists:
            return {}
        spaces = self.api.admin(ops.review.get(account=self.slug))["spaces"]
        return {each["space"]: each["approvals"] for each in spaces}

    @cached_property
    def seen(self) -> Seen:
        return Seen(self.api.url, self.slug)

    def where(self, key: ItemKey) -> Json:
        """How a request names an item."""
        return {"account": self.slug, "type": key[0], "space": key[1], "name": key[2]}

    def definition(self, item: Json) -> Definition:
        """Fetches the version that was active when the item was listed."""
        return model_of(item["type"]).parse(self.read(self.active(item))["definition"])

    def active(self, item: Json) -> AdminRequest[Any]:
        return ops.content.get(version=item["version"], **self.where(stored_key(item)))

    def read(self, request: AdminRequest[Any]) -> Json:
        return self._answers.get(repr(request)) or self.api.admin(request)

    def read_ahead(self, requests: list[AdminRequest[Any]]) -> None:
        """Fetches in batches what `read` will be asked next, and forgets the earlier answers."""
        found = zip(requests, answers(self.api, requests), strict=True)
        self._answers = {repr(each): answer for each, answer in found if isinstance(answer, dict)}
