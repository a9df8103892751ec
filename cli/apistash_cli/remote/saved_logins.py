"""Lists every login that is saved on this machine. The hook loads it: standard library only."""

from pathlib import Path
from typing import NamedTuple

from apistash import Json
from apistash_cli.remote.oauth import saved
from apistash_cli.system.homes import config_home
from apistash_cli.system.state import read_json, short_id


class SavedLogin(NamedTuple):
    url: str
    # Empty for the operator's key, and for a key that was saved without its account.
    account: str
    # What `whoami` said that the key is, or empty if that was not saved.
    role: str
    # The key, or for a login by browser the sign-in's ID.
    key: str
    path: Path
    sign_in: Json | None = None

    def __repr__(self) -> str:
        return f"SavedLogin({self.address})"

    @property
    def address(self) -> str:
        return f"{self.url}/o/{self.account}" if self.account else self.url

    @property
    def identity(self) -> str:
        return short_id(self.url, self.key)

    @property
    def is_local(self) -> bool:
        return self.path.name.startswith("local-")

    def fits(self, url: str, account: str) -> bool:
        """Whether it can be a login to this server and account. An empty one matches any."""
        return url in ("", self.url) and (not account or self.account in ("", account))


def every() -> list[SavedLogin]:
    """The latest comes first, and the local servers' come last."""
    folder = Path(config_home())
    # Among those with no date, a login by browser comes before a key.
    dated = [
        (each.get("since", 1), [_of_sign_in(each, path)]) for path, each in saved.every().items()
    ]
    for path in folder.glob("saved-login*.json"):
        dated.append(((record := read_json(path)).get("since") or 0, _of_keys(record, path)))
    dated.sort(key=lambda pair: -pair[0])
    local = sorted(folder.glob("local-*[0-9].json"), key=lambda path: -path.stat().st_mtime)
    return [
        *(login for _, logins in dated for login in logins),
        *(
            each
            for path in local
            for each in _of_keys(read_json(path) | {"role": "operator"}, path)
        ),
    ]


def made_keys() -> dict[str, str]:
    """The keys that `connect` made, each under its use: an address, and then any role or member."""
    return read_json(made_keys_path())


def server_of(use: str) -> str:
    return saved.split_address(use.partition(" ")[0])[0]


def made_keys_path() -> Path:
    return Path(config_home(), "connected-keys.json")


def _of_sign_in(record: Json, path: Path) -> SavedLogin:
    return SavedLogin(record["url"], record["account"], "member", record["id"], path, record)


def _of_keys(record: Json, path: Path) -> list[SavedLogin]:
    """A file holds one key, and may hold a second one for agents."""
    if not record.keys() >= {"url", "key"}:
        return []
    account, role = record.get("account", ""), record.get("role", "")
    first = SavedLogin(record["url"], account, role, record["key"], path)
    if not record.get("connection_key"):
        return [first]
    second = first._replace(role="connection", key=record["connection_key"])
    return [first._replace(role=role or "admin"), second]
