"""Chooses the login or key with which a project's sessions are served.

A project's own file only chooses among this person's logins. It never says where a key is sent.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from apistash import Json
from apistash_cli.laptop.project import KEY_VARIABLE, Project, everywhere
from apistash_cli.remote import http, id_token, saved_logins
from apistash_cli.remote.id_token import Job
from apistash_cli.remote.oauth import saved
from apistash_cli.remote.saved_logins import SavedLogin
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import config_home
from apistash_cli.system.state import read_json, short_id, write_json

EVERY_CLIENT = "*"


class NoCredential(Failure):
    """The message says why, and which command to run."""


class Credential:
    """A server, and a key for it."""

    # For a login by browser: where to sign in again, and the member's e-mail address.
    sign_in_at = user = ""

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self._key = key

    def token(self, lasting: float = 60, fresh: bool = False) -> str:
        """Returns what to present. It lasts that many seconds, and is renewed first if `fresh`."""
        return self._key

    def holder(self, connection: str) -> str:
        """Whose it is, in words. The name of a sign-in's Connection would mean nothing to them."""
        return self.user or f"the Connection '{connection}'"

    @property
    def identity(self) -> str:
        """The ID under which its synced copy is kept, so that one key never gets another's."""
        return short_id(self.url, self._key)


class ProjectKey(Credential):
    """A key that `connect` made for this project."""


class SignIn(Credential):
    """A login by browser. It gives only the token that lacks the member's rights."""

    def __init__(self, login: Json) -> None:
        super().__init__(login["url"], login["id"])
        self.login, self.sign_in_at = login, saved.issuer_of(login)
        self.user = login.get("user", "")

    def token(self, lasting: float = 60, fresh: bool = False) -> str:
        return saved.token(self._key, "agent_token", saved.FRESH if fresh else lasting)


class JobToken(Credential):
    """A CI job's short-lived token, which it gets in exchange for its platform's OpenID token."""

    def __init__(self, job: Job) -> None:
        super().__init__(job.url, job.identity)
        self._job = job

    def token(self, lasting: float = 60, fresh: bool = False) -> str:
        return self._job.token(lasting, fresh)


def find(project: Project, client: str) -> Credential:
    """The key in the environment, else the one that `connect` made here, a job's, or a login."""
    named = split(os.environ.get("APISTASH_URL", ""))
    bound, key = binding(project, client), key_in_environment(project, client)
    url = project.url or named[0] or bound.get("url", "")
    account = project.account or named[1] or bound.get("account", "")
    made = saved_logins.made_keys().get(bound.get("use") or "")
    # The variable may still hold the administrator's key with which `connect` made this one.
    if made and url == bound["url"] and (not key or short_id(key) == bound.get("made_with")):
        return _checked(ProjectKey(url, made))
    logins = saved_logins.every()
    if key:
        server = named[0] or bound.get("url") or _usual_server(logins)
        if server and (named[0] or url in ("", server)):
            return _checked(Credential(server, key))
    fitting = [login for login in logins if login.fits(url, account)]
    try:
        if (not fitting or id_token.is_asked_for()) and (job := id_token.find(url, account)):
            return JobToken(job)
    except id_token.Refused as refusal:
        raise NoCredential(str(refusal)) from None
    if not fitting:
        raise NoCredential(_how_to_log_in(project.address or url, bool(key)))
    if not project.address and _are_of_several_accounts(fitting):
        raise NoCredential(
            "You are logged in to several accounts, and this project does not say which is its "
            "own. Run `apistash connect --account ACCOUNT` in it."
        )
    return _checked(_for_agents(fitting, bound, project.address))


def binding(project: Project, client: str) -> Json:
    """What `connect` chose for this client here, unless the project has changed its account."""
    choices = project.choices()
    bound: Json = choices.get(client) or choices.get(EVERY_CLIENT) or {}
    same = bound.get("url") == project.url and bound.get("account") in (None, project.account)
    return bound if same or not project.address else {}


def key_in_environment(project: Project, client: str) -> str:
    """The key in the project's variable, or nothing.

    A repository can name any variable, so the value of an unusual one must look like our key.
    """
    variable = project.key_variable(client)
    key = os.environ.get(variable, "").strip()
    # A client that passes a variable on leaves its name in place if it is not set.
    usual = variable == KEY_VARIABLE and not key.startswith("$")
    return key if usual or key.startswith("aps_") else ""


def split(address: str) -> tuple[str, str]:
    """The server and account of an address, which may end in /o/ACCOUNT, /mcp or both."""
    if address.startswith("$"):
        return "", ""
    return saved.split_address(address.strip().rstrip("/").removesuffix("/mcp"))


def note_source(project: Project, client: str) -> None:
    """Notes whether the hook used the key's variable, for headers.py, which cannot see that."""
    with suppress(OSError, Failure):
        used = bool(key := key_in_environment(project, client))
        with suppress(NoCredential):
            if key:
                credential = find(project, client)
                used = credential.identity == short_id(credential.url, key)
        path, note = source_note(project, client), {"variable": used}
        if read_json(path) == note:
            path.touch()
        else:
            write_json(path, note, durable=False)


def source_note(project: Project, client: str) -> Path:
    return Path(config_home(), "key-sources", f"{short_id(project.root, client)}.json")


def _usual_server(logins: list[SavedLogin]) -> str:
    """The server of a key that came with no APISTASH_URL."""
    if logins:
        return logins[0].url
    return every_folder.url if (every_folder := everywhere()) else ""


def _are_of_several_accounts(logins: list[SavedLogin]) -> bool:
    remote = [login for login in logins if not login.is_local]
    # Logins with no date were saved by 0.2, and a project that has worked with them still does.
    if not (remote and read_json(remote[0].path).get("since")):
        return False
    accounts = {login.account for login in remote if login.account}
    return len(accounts) > 1 or len({login.url for login in remote}) > 1


def _for_agents(logins: list[SavedLogin], bound: Json, address: str) -> Credential:
    """The latest login that administers nothing. An admin's key must be chosen with `connect`."""
    logins = [login for login in logins if login.url == logins[0].url]
    url, made = logins[0].url, saved_logins.made_keys()
    # Only an administrator's key can have made others.
    has_made = url in map(saved_logins.server_of, made)
    for login in logins:
        if login.sign_in:
            return SignIn(login.sign_in)
        if login.role not in ("operator", "admin") and (login.role or not has_made):
            return Credential(url, login.key)
    for login in logins:
        if not bound.get("use") and bound.get("made_with") == short_id(login.key):
            return Credential(url, login.key)
    if key := made.get(address) or made.get(url):
        return Credential(url, key)
    raise NoCredential(
        f"Your key for {url} is an administrator's, which agents are not given. Run "
        f"`apistash login {address or url + '/o/ACCOUNT'}`, or `apistash connect --agent NAME`."
    )


def _how_to_log_in(address: str, has_key: bool) -> str:
    login = f"`apistash login {address or 'URL'}`"
    if has_key:
        return f"Your key's server is not known. Set APISTASH_URL to its address, or run {login}."
    return f"You are not logged in{' to this account' if address else ''}. Run {login}."


def _checked(credential: Credential) -> Credential:
    if not re.fullmatch(r"https?://[^\s@?#]+", credential.url):
        raise NoCredential("APISTASH_URL must look like https://HOST/o/ACCOUNT.")
    if not re.fullmatch("[!-~]+", credential._key):
        raise NoCredential("The key holds a space or an unusual character. Copy it again.")
    try:
        http.require_secure(credential.url)
    except Failure as failure:
        raise NoCredential(str(failure)) from None
    return credential
