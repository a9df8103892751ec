"""Finds the hook's server and key, in the person's own files and environment alone."""

import os
import re
import time
from pathlib import Path

from apistash_cli.laptop.sync.disk import Json, read_json, short_id, write_json
from apistash_cli.laptop.sync.target import KEY_VARIABLE, Target
from apistash_cli.remote.oauth import saved
from apistash_cli.system.homes import config_home, synced_home


class Credential:
    """A server, and a key for it."""

    # For a login by browser, the address at which to sign in again.
    sign_in_at = ""

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self._key = key

    def token(self, lasting: float = 60) -> str:
        """What to present. It works for that many seconds, if the server lets it."""
        return self._key

    @property
    def identity(self) -> str:
        """Whose a copy is. One key never gets another's."""
        return short_id(self.url, self._key)


class SignIn(Credential):
    """A login by browser. It gives only the token that lacks the member's rights."""

    def __init__(self, login: Json) -> None:
        super().__init__(login["url"], login["id"])
        self.sign_in_at = saved.issuer_of(login)

    def token(self, lasting: float = 60) -> str:
        return saved.token(self._key, "agent_token", lasting)


def find(target: Target) -> Credential | None:
    """The key in the environment, else the one that `connect` made here, else the login's."""
    bound = target.choices().get(target.client, {})
    named = base_url(os.environ.get("APISTASH_URL", ""))
    logins = [login for login in _logins() if named in ("", login["url"])]
    login = next((each for each in logins if each["url"] == bound.get("url")), None)
    login = login or next(iter(logins), {})
    key = key_in_environment(target)
    made = read_json(Path(config_home(), "connected-keys.json"))
    # The variable may still hold the administrator's key with which `connect` made this one.
    overridden = key and short_id(key) != bound.get("made_with")
    if bound.get("use") in made and named in ("", bound["url"]) and not overridden:
        url, key = bound["url"], made[bound["use"]]
    elif key:
        url = named or bound.get("url") or login.get("url", "")
    elif "refresh_token" in login:
        return SignIn(login)
    else:
        url = login.get("url", "")
        key = login.get("connection_key") or made.get(url) or login.get("key", "")
    usable = re.fullmatch(r"https?://[^\s@?#]+", url) and re.fullmatch("[!-~]+", key)
    return Credential(url, key) if usable else None


def key_in_environment(target: Target) -> str:
    """A repository names the variable, so another program's secret is never taken for a key."""
    key = os.environ.get(target.key_variable, "").strip()
    return key if target.key_variable == KEY_VARIABLE or key.startswith("aps_") else ""


def note_source(target: Target) -> None:
    """Tells the token helper whether this session's key is the one in the environment."""
    key, credential = key_in_environment(target), find(target)
    used = bool(key) and (
        credential is None or credential.identity == short_id(credential.url, key)
    )
    write_json(source_note(target), {"variable": used, "at": time.time()})


def source_note(target: Target) -> Path:
    return Path(synced_home(), short_id(target.folder), "key-source.json")


def base_url(text: str) -> str:
    """The server of an address, which may end in /o/ACCOUNT, /mcp or both."""
    return saved.split_address(text.strip().rstrip("/").removesuffix("/mcp"))[0]


def is_mcp_address(address: object, url: str) -> bool:
    return isinstance(address, str) and address.endswith("/mcp") and base_url(address) == url


def _logins() -> list[Json]:
    """The login by browser, the saved key, and then the local servers', newest first."""
    folder = Path(config_home())
    local = sorted(folder.glob("local-*[0-9].json"), key=lambda path: -path.stat().st_mtime)
    found = [*saved.every().values(), *map(read_json, (*folder.glob("saved-login*"), *local))]
    return [login for login in found if "url" in login]
