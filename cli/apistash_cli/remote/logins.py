"""Which server a command talks to, and with which key or sign-in."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import httpx
from pydantic import BaseModel, Field, ValidationError

from apistash import Json
from apistash.operations import ops
from apistash_cli.remote import http, id_token, saved_logins
from apistash_cli.remote.api import Api
from apistash_cli.remote.oauth import saved
from apistash_cli.remote.oauth.client import SignedInApi
from apistash_cli.remote.saved_logins import SavedLogin
from apistash_cli.system import project_file
from apistash_cli.system.disk import write_private, write_whole
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import config_home
from apistash_cli.system.lock import locked
from apistash_cli.system.state import short_id, write_json

# A command takes one token when it starts, so that should have most of its hour left.
_JOB_TOKEN_SECONDS = 45 * 60
_ADMINISTERS = ("operator", "admin")


class Login(BaseModel):
    url: str
    key: str = Field(repr=False)
    # For MCP, which refuses the operator key.
    connection_key: str | None = Field(default=None, repr=False)
    # The local server keeps its operator key here, and is told of a rotated one.
    folder: Path | None = None
    # What `whoami` said of the key when it was saved, and when that was.
    account: str = ""
    role: str = ""
    since: float = 0
    # For a login by browser, which has no key: what oauth/saved.py holds.
    signed_in: Json | None = Field(default=None, exclude=True, repr=False)

    def api(self) -> Api:
        return (
            SignedInApi(self.signed_in, "access_token")
            if self.signed_in
            else Api(self.url, self.key)
        )


def save(login: Login) -> None:
    """Saves a key as the latest login. It replaces one of the same kind for the same account."""
    kind = (login.url, login.account, login.role in _ADMINISTERS)
    path = Path(config_home(), f"saved-login-{short_id(*kind)}.json")
    _write(login.model_copy(update={"since": time.time()}), path)
    for other in saved_logins.every():
        same = (
            other.key == login.key or (other.url, other.account, other.role in _ADMINISTERS) == kind
        )
        if same and other.path != path and not (other.sign_in or other.is_local):
            _drop(other)


def _drop(old: SavedLogin) -> None:
    """Forgets one key, and keeps the other if its file holds two."""
    if not ((login := load(old.path)) and login.connection_key):
        old.path.unlink(missing_ok=True)
    elif old.key == login.connection_key:
        _write(login.model_copy(update={"connection_key": None}), old.path)
    else:
        left = {"key": login.connection_key, "connection_key": None, "role": "connection"}
        _write(login.model_copy(update=left), old.path)


def identify_saved_keys() -> None:
    """Records the account of each key that was saved without one, to tell it from a new login."""
    for old in saved_logins.every():
        if not (old.account or old.role == "operator" or old.is_local):
            with suppress(Failure):
                identity, login = Api(old.url, old.key).admin(ops.whoami()), load(old.path)
                if login:
                    known = {"account": identity.get("account") or login.account}
                    known |= {"role": identity["role"]} if old.key == login.key else {}
                    _write(login.model_copy(update=known), old.path)


def _write(login: Login, path: Path) -> None:
    write_private(path, login.model_dump_json(indent=2).encode())


def load(path: Path) -> Login | None:
    try:
        return Login.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise Failure(f"{path} is damaged. Delete it, and log in again.") from None


def save_local(login: Login) -> None:
    """Saves a local server's login, by its port, and forgets those of servers that have stopped."""
    for path in _local_paths():
        if _has_stopped(path) or ((other := load(path)) and other.folder == login.folder):
            path.unlink(missing_ok=True)
    _write(login, Path(config_home(), f"local-{httpx.URL(login.url).port}.json"))


def local_folder(url: str) -> Path | None:
    """The data folder of the local server at this address, if it is one."""
    return next((one.folder for one in map(load, _local_paths()) if one and one.url == url), None)


def _local_paths() -> list[Path]:
    """Those that run come first, and the newest first among them."""
    paths = list(Path(config_home()).glob("local-*[0-9].json"))
    if len(paths) < 2:
        return paths
    return sorted(paths, key=lambda path: (_has_stopped(path), -path.stat().st_mtime))


def _has_stopped(path: Path) -> bool:
    """A running server holds its data folder's lock."""
    login = load(path)
    if not (login and login.folder and login.folder.is_dir()):
        return True
    try:
        with locked(lock_file(login.folder), 0):
            return True
    except TimeoutError:
        return False


def lock_file(folder: Path) -> Path:
    return folder / "lock"


def current(account: str | None = None, folder: Path = Path()) -> Login:
    """The login to use: the environment's key, a job's token, this account's, or the latest."""
    url, key = (os.environ.get(name, "").strip() for name in ("APISTASH_URL", "APISTASH_KEY"))
    if url and key:
        return Login(url=checked_url(url), key=checked_key(key))
    # A saved key goes only to the server that it was saved for.
    known = [login for login in _known() if not url or login.url == checked_url(url)]
    by_job = not key and (not known or id_token.is_asked_for())
    if by_job and (job := id_token.find(*_job_address(url, account, folder))):
        return Login(url=job.url, key=job.token(_JOB_TOKEN_SECONDS), account=job.account)
    if not known:
        raise Failure(
            f"Set APISTASH_KEY, or run `apistash login {checked_url(url)}`."
            if url
            else "No server is known. Run `apistash serve`, or `apistash login URL`."
        )
    if key:  # a project's file must not choose where it is sent
        return Login(url=known[0].url, key=checked_key(key))
    known = narrowed(known, account or saved.split_address(url)[1], folder)
    return _login_of([login for login in known if login.url == known[0].url])


def _job_address(url: str, account: str | None, folder: Path) -> tuple[str, str]:
    """The server and account that the environment names, or else the project's file."""
    with suppress(Failure, OSError):
        url = url or project_file.address_at(folder)
    named = saved.split_address(url)[1] or account or os.environ.get("APISTASH_ACCOUNT", "")
    return url and checked_url(url), named


def narrowed(known: list[SavedLogin], account: str | None, folder: Path) -> list[SavedLogin]:
    """Keeps the logins to the account, and of those the folder's project's, if there are any."""
    wanted = [("", account or os.environ.get("APISTASH_ACCOUNT", ""))]
    with suppress(Failure, OSError):  # a damaged file stops no command that does not need it
        wanted.append(saved.split_address(project_file.address_at(folder)))
    for each in wanted:
        known = [login for login in known if login.fits(*each)] or known
    return known


def _known() -> list[SavedLogin]:
    """Of the local servers, those that run come first."""
    for path in Path(config_home()).glob("saved-login*.json"):
        load(path)  # names a damaged one
    places = {path: place for place, path in enumerate(_local_paths(), 1)}
    return sorted(saved_logins.every(), key=lambda login: places.get(login.path, 0))


def _login_of(logins: list[SavedLogin]) -> Login:
    """Chooses among one server's logins, of which the latest comes first.

    If an account has both an admin's key and a plain one, commands use the first and MCP the other.
    """
    latest = logins[0]
    if latest.sign_in:
        return Login(url=latest.url, key="", signed_in=latest.sign_in)
    keys = [each for each in logins if not each.sign_in and each.fits("", latest.account)]
    plain = next((each.key for each in keys if each.role == "connection"), None)
    if latest.role == "connection":
        latest = next((each for each in keys if each.role in _ADMINISTERS), latest)
    for_agents = plain if latest.role in (*_ADMINISTERS, "connection") else None
    return Login(
        url=latest.url,
        key=latest.key,
        connection_key=for_agents,
        account=latest.account,
        role=latest.role,
    )


def api(account: str | None = None) -> Api:
    return current(account).api()


def mcp_api() -> Api:
    """A client with the key that an agent would have. MCP refuses the operator's."""
    login = current()
    if login.signed_in:
        return SignedInApi(login.signed_in, "agent_token")
    if login.connection_key or os.environ.get("APISTASH_KEY"):
        return Api(login.url, login.connection_key or login.key)
    made = saved_logins.made_keys().items()
    plain = (k for use, k in made if " " not in use and saved_logins.server_of(use) == login.url)
    return Api(login.url, login.key if login.account else next(plain, login.key))


def save_connected_key(use: str, key: str) -> None:
    write_json(saved_logins.made_keys_path(), saved_logins.made_keys() | {use: key})


def checked_url(text: str, *, is_sent_keys: bool = True) -> str:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise Failure("The server's address must look like https://HOST or http://127.0.0.1:PORT.")
    if is_sent_keys:
        http.require_secure(str(url))
    return saved.split_address(str(url).rstrip("/").removesuffix("/mcp"))[0]


def checked_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]+", key):
        raise Failure("The key holds a space or an unusual character. Copy it again.")
    return key


def operator_key_file(folder: Path) -> Path:
    return folder / "operator.key"


def replace_key(old: str, new: str) -> None:
    """Puts a rotated key in every login that holds the old one."""
    for path in dict.fromkeys(each.path for each in saved_logins.every() if not each.sign_in):
        if (login := load(path)) and old in (login.key, login.connection_key):
            field = "key" if login.key == old else "connection_key"
            _write(login.model_copy(update={field: new}), path)
            if login.folder and field == "key":
                write_whole(operator_key_file(login.folder), new.encode(), private=True)
