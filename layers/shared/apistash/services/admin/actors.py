"""Names Connections and the authors of changes as people know them: by address and client."""

import re
from functools import cached_property

from apistash.models.records.core import Connection
from apistash.models.records.sign_in import BROWSER, COMMAND
from apistash.services.admin.session import AdminSession

# As `sign_in_names` makes them: the start of the address and of the member's ID, then the client.
_SIGN_IN = re.compile(r"([a-z0-9-]+)\.([0-9a-f]{8})\.([a-z0-9-]+?)(?:-[0-9a-f]{8})?")
_BUILT_IN = {BROWSER: "Browser", COMMAND: "The apistash command"}


def label_of(connection: Connection) -> str:
    """A key's name or, for a sign-in, its member and client. A sign-in's own name is made up."""
    if connection.client and connection.member:
        return f"{connection.member.name} ({connection.client})"
    return connection.name


class Actors:
    """Names actors. Use one for a whole list, since it reads the account's Connections once."""

    def __init__(self, session: AdminSession) -> None:
        self._lists, self._account = session.store.lists, session.account_id

    def name(self, actor: str, *, user: str = "", person: str = "") -> str:
        """Names one actor. `user` is their address and `person` their ID, if recorded."""
        kind, _, name = actor.partition(":")
        if kind != "connection":
            return actor
        connection = self._connections.get(name)
        if connection and connection.client:
            return label_of(connection)
        if connection is None and (ended := _SIGN_IN.fullmatch(name)):
            start, id, client = ended.groups()
            user = user or self._addresses.get(id, f"{start}, who has left")
            return f"{user} ({_BUILT_IN.get(client, client)})"
        user = user or (person and self._addresses.get(person[:8], ""))
        return f"{user} (key {name})" if user else name

    @cached_property
    def _connections(self) -> dict[str, Connection]:
        return {each.name: each for each in self._lists.connections(self._account)}

    @cached_property
    def _addresses(self) -> dict[str, str]:
        return {each.space.id[:8]: each.space.name for each in self._lists.members(self._account)}
