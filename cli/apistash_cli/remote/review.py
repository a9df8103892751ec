"""How a command's changes treat review: as the space says, as proposals, or with a bypass."""

from dataclasses import dataclass

from apistash import Json
from apistash.operations import ops
from apistash_cli.remote.api import Api
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.system.failure import Failure


@dataclass(frozen=True)
class Saving:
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

    def published_in_person(self, api: Api, account: str, answer: Json) -> Json | None:
        """Finishes a bypass on a browser login, where the server only proposes.

        Returns the proposal once the person has published it, or None if there was no need.
        """
        if not (self.bypass and answer["proposal"]):
            return None
        proposal: Json = send_in_person(
            api,
            ops.proposals.publish(account=account, proposal=answer["proposal"], bypass=self.bypass),
        )["proposal"]
        return proposal
