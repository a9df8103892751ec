"""Decides which of an item's kept settings a client gets, and names those that it does not."""

import re
from collections.abc import Iterable
from functools import cached_property

from apistash import Json
from apistash_cli.clients import formats
from apistash_cli.clients.formats import WRITTEN_FOR, Formats, Item

# The writers set these themselves, or translate them.
_SET_APART = ("name", "description", WRITTEN_FOR)
_TRANSLATED = ("model", "tools", "agent")


class Kept:
    """An item's settings, seen from the client that it is being written for."""

    def __init__(self, client: Formats, item: Item) -> None:
        self._client, self._type = client, item.type
        stored: Json = item.definition.get("front_matter", {})
        self.all = {k: v for k, v in stored.items() if k not in _SET_APART and v is not None}
        self.display_name = stored.get("name")
        self._is_marked = WRITTEN_FOR in stored
        # The clients that the settings may have been written for.
        self.authors = [
            each for each in formats.every() if stored.get(WRITTEN_FOR, each.name) == each.name
        ]
        self.is_own = self._is_marked and self.authors == [client]

    @property
    def author(self) -> Formats:
        """The client in whose syntax the text is."""
        return self.authors[0] if len(self.authors) == 1 else formats.default()

    def accepted(self) -> Json:
        """The settings that this client gets: all if the file was its own, else those it knows."""
        return {k: v for k, v in self.all.items() if self.is_own or self._accepts(k, v)}

    def lost(self, carried: Iterable[str]) -> tuple[str, ...]:
        """Names the settings that this client does not get. `carried` are those that it does."""
        names = self.all.keys() - {*carried, *self._limits(carried)}
        listed = ", ".join(name for name in self.all if name in names)
        return (
            (f"left out, as {self._client.title} would not accept it: {listed}",) if names else ()
        )

    def unenforced(self, carried: Iterable[str]) -> tuple[str, ...]:
        listed = ", ".join(self._limits(carried))
        return (f"{self._client.title} cannot enforce its {listed}",) if listed else ()

    def _limits(self, carried: Iterable[str]) -> list[str]:
        return sorted(self._other_limits - set(carried))

    @cached_property
    def _other_limits(self) -> set[str]:
        return {name for each in self.authors for name in each.other_limits(self._type, self.all)}

    def _accepts(self, name: str, value: object) -> bool:
        if name == "model" and isinstance(value, str):
            return bool(re.fullmatch(self._client.models, value)) or self._is_own_model(value)
        knowing = self._knowing(name)
        if check := self._client.settings.get(self._type, {}).get(name):
            return bool(knowing) and check(value)
        is_unknown = not knowing and name not in _TRANSLATED
        return is_unknown and self._client.is_default and not self._is_marked

    def _is_own_model(self, model: str) -> bool:
        """Whether an unknown model is this client's, judged by whose the other settings are."""
        others = [self._knowing(name) for name in self.all if name != "model"]
        is_its_file = bool(others) and all(each == [self._client] for each in others)
        plain = formats.default()  # people give its files any model's name
        return is_its_file and self._client is not plain and not re.fullmatch(plain.models, model)

    def _knowing(self, name: str) -> list[Formats]:
        return [each for each in self.authors if name in each.settings.get(self._type, ())]
