"""Which server a command talks to, and with which key or sign-in."""

import json
import os
import re
from pathlib import Path

import httpx
import platformdirs
from pydantic import BaseModel, Field, ValidationError

from apistash_cli.remote.api import Api, Json
from apistash_cli.remote.oauth import saved
from apistash_cli.remote.oauth.client import SignedInApi
from apistash_cli.system.disk import write_whole
from apistash_cli.system.failure import Failure


class Login(BaseModel):
    url: str
    key: str = Field(repr=False)
    # For MCP, which refuses the operator key.
    connection_key: str | None = Field(default=None, repr=False)
    # The local server keeps its operator key here, and is told of a rotated one.
    folder: Path | None = None
    # For a login by browser, which has no key: what signing_in/saved.py holds.
    signed_in: Json | None = Field(default=None, exclude=True, repr=False)

    def api(self) -> Api:
        return (
            SignedInApi(self.signed_in, "access_token")
            if self.signed_in
            else Api(self.url, self.key)
        )


def saved_path() -> Path:
    """Where `login` and `init` save."""
    return platformdirs.user_config_path("apistash") / "saved-login.json"


def save(login: Login, path: Path | None = None) -> None:
    saved_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(path or saved_path(), login.model_dump_json(indent=2).encode(), private=True)


def load(path: Path) -> Login | None:
    try:
        return Login.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise Failure(f"{path} is damaged. Delete it, and log in again.") from None


def save_local(login: Login) -> None:
    """Each local server has a file, named by its port."""
    for path in _local_paths():
        if _has_stopped(path) or ((other := load(path)) and other.folder == login.folder):
            path.unlink(missing_ok=True)
    save(login, saved_path().with_name(f"local-{httpx.URL(login.url).port}.json"))


def _local_paths() -> list[Path]:
    """Those that run come first, and the newest first among them."""
    paths = list(saved_path().parent.glob("local-*[0-9].json"))
    if len(paths) < 2:
        return paths
    return sorted(paths, key=lambda path: (_has_stopped(path), -path.stat().st_mtime))


def _has_stopped(path: Path) -> bool:
    """A running server holds its data folder's lock."""
    from filelock import FileLock, Timeout  # slow to load, and one server needs no choosing

    login = load(path)
    if not (login and login.folder and login.folder.is_dir()):
        return True
    try:
        with FileLock(lock_file(login.folder)).acquire(blocking=False):
            return True
    except Timeout:
        return False


def lock_file(folder: Path) -> Path:
    return folder / "lock"


def current() -> Login:
    url, key = (os.environ.get(name, "").strip() for name in ("APISTASH_URL", "APISTASH_KEY"))
    if url and key:
        return Login(url=checked_url(url), key=checked_key(key))
    known = [login for login in map(load, [saved_path(), *_local_paths()]) if login]
    if signed_in := saved.load():
        known.insert(0, Login(url=signed_in["url"], key="", signed_in=signed_in))
    # A saved key goes only to the server that it was saved for.
    login = next((login for login in known if not url or login.url == checked_url(url)), None)
    if login is None:
        raise Failure(
            f"Set APISTASH_KEY, or run `apistash login {checked_url(url)}`."
            if url
            else "No server is known. Run `apistash serve`, or `apistash login URL`."
        )
    return Login(url=login.url, key=checked_key(key)) if key else login


def api() -> Api:
    return current().api()


def mcp_api() -> Api:
    login = current()
    if login.signed_in:
        return SignedInApi(login.signed_in, "agent_token")
    if login.connection_key or os.environ.get("APISTASH_KEY"):
        return Api(login.url, login.connection_key or login.key)
    return Api(login.url, connected_keys().get(login.url, login.key))


def connected_keys() -> dict[str, str]:
    """The keys of the Connections that `connect` made, by server and any role."""
    path = _connected_path()
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def save_connected_key(use: str, key: str) -> None:
    _connected_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(_connected_path(), json.dumps(connected_keys() | {use: key}).encode(), private=True)


def _connected_path() -> Path:
    return saved_path().with_name("connected-keys.json")


def checked_url(text: str) -> str:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise Failure("The server's address must look like https://HOST or http://127.0.0.1:PORT.")
    return saved.split_address(str(url).rstrip("/").removesuffix("/mcp"))[0]


def checked_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]+", key):
        raise Failure("The key holds a space or an unusual character. Copy it again.")
    return key


def operator_key_file(folder: Path) -> Path:
    return folder / "operator.key"


def replace_key(old: str, new: str) -> None:
    """After a rotation, wherever the old key was saved."""
    for path in (saved_path(), *_local_paths()):
        if (login := load(path)) and old in (login.key, login.connection_key):
            field = "key" if login.key == old else "connection_key"
            save(login.model_copy(update={field: new}), path)
            if login.folder and field == "key":
                write_whole(operator_key_file(login.folder), new.encode(), private=True)
