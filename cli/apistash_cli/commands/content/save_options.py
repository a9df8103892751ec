"""`--propose` and `--bypass`, and what a command says when a save only became a proposal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import typer

from apistash_cli.remote.api import Api, Json
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

ProposeOption = Annotated[
    bool, typer.Option("--propose", help="Make proposals, even in a space without review.")
]
BypassOption = Annotated[
    str | None,
    typer.Option("--bypass", metavar="REASON", help="For an admin: publish without review."),
]


@dataclass(frozen=True)
class Saving:
    """How a command's saves treat review. By default, as the space says."""

    propose: bool = False
    bypass: str | None = None

    def __post_init__(self) -> None:
        if self.propose and self.bypass is not None:
            raise Failure("Pass --propose or --bypass, not both.")
        if self.bypass is not None and not self.bypass.strip():
            raise Failure("--bypass needs a reason, which goes in the audit log.")

    @property
    def asked(self) -> Json:
        """The options that were given, as fields of a request."""
        return {name: value for name, value in vars(self).items() if value}

    def put(self, api: Api, request: Json) -> Json:
        """Sends a `content/put`. The answer has a `proposal` if nothing that is served changed."""
        answer = api.admin("content/put", **request, **self.asked)
        if proposal := self.published_in_person(api, request["account"], answer):
            return {"item": answer["item"] | {"version": proposal["version"]}, "changed": True}
        return answer

    def published_in_person(self, api: Api, account: str, answer: Json) -> Json | None:
        """Finishes a bypass on a browser login, where the server only proposes.

        Returns the proposal once the person has published it, or None if there was no need.
        """
        if not (self.bypass and answer["proposal"]):
            return None
        publish = {"account": account, "proposal": answer["proposal"], "bypass": self.bypass}
        proposal: Json = send_in_person(api, "proposals/publish", publish)["proposal"]
        return proposal


def tell_of_proposals(ids: Sequence[str]) -> None:
    if len(ids) == 1:
        output.note(
            f"That is only a proposal: nobody is served it until it is approved and published.\n"
            f"Read it with `apistash proposals show {ids[0]}`, "
            f"or try it yourself with `apistash proposals try {ids[0]}`.",
            "yellow",
        )
    elif ids:
        output.note(
            f"{len(ids):,} changes are only proposals: nobody is served them until they are "
            "approved and published. See `apistash proposals list`.",
            "yellow",
        )
