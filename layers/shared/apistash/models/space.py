"""A space, and how what lives in it is named."""

from typing import Literal, NotRequired, Self

from typing_extensions import TypedDict

from apistash.models.base import Model

ItemScope = Literal["organization", "team", "mine"]


class CatalogEntry(TypedDict):
    name: str
    description: NotRequired[str]
    scope: ItemScope


class Space(Model):
    """Where content lives. It is also the reference to a team or a member, whose ID it shares."""

    account: str
    id: str
    kind: Literal["organization", "personal", "team", "user"]
    name: str = ""

    @classmethod
    def labelled(cls, label: str) -> Self:
        """A space with no IDs, for a client that needs only its naming."""
        kind, _, name = label.partition(":")
        return cls.model_validate({"account": "", "id": "", "kind": kind, "name": name})

    @property
    def organization(self) -> "Space":
        """The space of the organization that this team or member belongs to."""
        return Space(account=self.account, id=self.account, kind="organization")

    @property
    def label(self) -> str:
        """As administrators write it."""
        return f"{self.kind}:{self.name}" if self.name else self.kind

    @property
    def prefix(self) -> str:
        """As callers write it. All who can name a space name it alike."""
        return {"team": f"{self.name}/", "user": "me/"}.get(self.kind, "")

    @property
    def scope(self) -> ItemScope:
        return self.kind if self.kind == "organization" or self.kind == "team" else "mine"

    def entry(self, name: str, description: str) -> CatalogEntry:
        if description:
            return {"name": self.prefix + name, "description": description, "scope": self.scope}
        return {"name": self.prefix + name, "scope": self.scope}
