"""The steps of a command that makes one key: keep it, send its hash, show it, save the login."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from apistash import Json
from apistash.models.keys import hash_key
from apistash_cli.remote import new_keys
from apistash_cli.remote.api import Unconfirmed
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


@dataclass(frozen=True)
class Issue:
    """The making of one key. If a run is cut off, the next with the same `purpose` shows it."""

    url: str
    purpose: str
    # Whose key it is, as the start of a sentence.
    whose: str
    as_json: bool
    more_json: Json = field(default_factory=dict)
    # Saves the key as the login, for a key that replaces the one in use.
    save_login: Callable[[str], None] = lambda _: None

    def finish_earlier_run(self) -> bool:
        """Shows the key of a run that was cut off. Returns whether there was one."""
        if (kept := next(new_keys.unshown(self.url, [self.purpose]), None)) is None:
            return False
        output.note("An earlier run made this key and was cut off. Nothing more is changed.")
        self._hand_over(kept.key, kept.replaces_login, lambda _: None)
        return True

    def run(self, send: Callable[[str], object], *, replaces_login: bool = False) -> None:
        """`send` is given the new key's hash."""
        key = new_keys.make(self.url, self.purpose, replaces_login=replaces_login)
        self._hand_over(key, replaces_login, send)

    def _hand_over(self, key: str, replaces_login: bool, send: Callable[[str], object]) -> None:
        with showing_new_key(key, self.whose, self.as_json, **self.more_json):
            try:
                send(hash_key(key))
            except Failure as failure:
                if not isinstance(failure, Unconfirmed):
                    new_keys.forget([key])
                raise
        if replaces_login:
            self.save_login(key)
        new_keys.forget([key])


@contextmanager
def showing_new_key(key: str, whose: str, as_json: bool, **more: object) -> Iterator[None]:
    """Shows a key once its hash has been sent, even if the reply was lost."""

    def show() -> None:
        with printing_keys():
            shown = f"{whose}, shown only this once:\n  {key}"
            output.report(as_json, {**more, "key": key}, shown)

    try:
        yield
    except Unconfirmed as doubt:
        show()
        raise Failure(f"{doubt} The key above works only if the change was made.") from None
    show()


@contextmanager
def printing_keys() -> Iterator[None]:
    """Says how to get the keys if the output cannot be written."""
    try:
        yield
    except OSError as error:
        raise Failure(
            f"Cannot write the output ({error.strerror}). "
            "Run the same command again to see any new key."
        ) from None
