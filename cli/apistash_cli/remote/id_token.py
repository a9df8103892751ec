"""A job with no key: exchanges its platform's OpenID token for a short apistash token.

The hook loads this module, so it uses the standard library alone. A platform's token is sent only
to the address that is its audience, so a project's own file may supply that address.
"""

import base64
import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from apistash import Json
from apistash_cli.remote import http
from apistash_cli.remote.oauth.saved import split_address
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import config_home
from apistash_cli.system.state import digest, read_json, short_id, write_json

SECONDS = 15
_GITHUB_URL, _GITHUB_TOKEN = "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"


class Refused(Failure):
    """The job has no token that the server takes. The message says what to change."""


class Unanswered(Failure):
    """The platform or the server gave no usable answer."""


class Job:
    """One account, as this job reaches it. With no token given, GitHub Actions is asked for one."""

    def __init__(self, url: str, account: str, given: str) -> None:
        self.url, self.account, self.address = url, account, f"{url}/o/{account}"
        self._given, self._connection = given, _variable("APISTASH_CONNECTION")
        who = _who(given) if given else [_variable(f"GITHUB_{x}") for x in ("REPOSITORY", "JOB")]
        # Whose a synced copy is. It outlasts each of the platform's tokens.
        self.identity = short_id(self.address, self._connection, *who)

    def token(self, lasting: float = 60, fresh: bool = False) -> str:
        """A token with that many seconds left. The hook and each command of a job share one."""
        # A runner empties RUNNER_TEMP after each job, so the next job finds nothing.
        folder = _variable("RUNNER_TEMP") or config_home()
        path = Path(folder, "apistash-job-tokens", f"{self.identity}.json")
        source = digest((self._given or _variable(_GITHUB_TOKEN)).encode(errors="replace"))
        kept = read_json(path)
        left = kept.get("ends", 0) - time.time() if kept.get("source") == source else 0
        if left > lasting and not fresh:
            return str(kept["token"])
        try:
            asked_at, answer = time.time(), self._exchange(self._given or self._from_github())
        except Failure:
            if left > 0 and not fresh:  # the platform's token may be shorter-lived than ours
                return str(kept["token"])
            raise
        token, ends = str(answer["access_token"]), asked_at + answer["expires_in"]
        with suppress(OSError):
            write_json(path, {"source": source, "token": token, "ends": ends}, durable=False)
        return token

    def _from_github(self) -> str:
        address = _variable(_GITHUB_URL)
        address += ("&" if "?" in address else "?") + urlencode({"audience": self.address})
        headers = {"authorization": f"Bearer {_variable(_GITHUB_TOKEN)}"}
        status, answer = _ask("GitHub", address, None, headers)
        if status != 200 or not isinstance(token := answer.get("value"), str):
            raise Unanswered(f"GitHub gave this job no OpenID token: it answered HTTP {status}.")
        return token

    def _exchange(self, id_token: str) -> Json:
        form = {
            "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
            "subject_token": id_token,
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "connection": self._connection,
        }
        status, answer = _ask(self.url, f"{self.address}/token", urlencode(form).encode(), {})
        if status == 200 and {"access_token", "expires_in"} <= answer.keys():
            return answer
        cause = answer.get("error_description") or f"It answered HTTP {status}."
        if status == 400 and answer.get("error") == "invalid_request":
            issuer, subject = _who(id_token)
            named = f", and APISTASH_CONNECTION is {self._connection}" if self._connection else ""
            raise Refused(
                f"{self.address} refused this job's token. {cause} "
                f"Its issuer is {issuer}, its subject is {subject}{named}."
            )
        raise Unanswered(f"{self.address} did not exchange this job's token. {cause}")


def is_asked_for() -> bool:
    """Whether a variable of ours says to use the job's token, even if a login is saved."""
    return any(_variable(f"APISTASH_{x}") for x in ("ID_TOKEN", "ID_TOKEN_FILE", "CONNECTION"))


def find(url: str, account: str) -> Job | None:
    """This job at that server and account, or None if it is no such job. It sends nothing.

    A given token's audience fills in whichever of the two is empty.
    """
    if given := _given_token():
        return Job(*_audience(given, url, account), given)
    if not (_variable(_GITHUB_URL) and _variable(_GITHUB_TOKEN)):
        if _variable("GITHUB_ACTIONS") and is_asked_for():
            raise Refused("This job has no OpenID token. Give it `permissions: id-token: write`.")
        return None
    if not (url and account and _is_safe(url)):
        raise Refused("Set APISTASH_URL to the account's address, https://HOST/o/ACCOUNT.")
    return Job(url, account, "")


def _given_token() -> str:
    token, file = _variable("APISTASH_ID_TOKEN"), _variable("APISTASH_ID_TOKEN_FILE")
    if token or not file:
        return token
    try:
        return Path(file).read_text("utf-8-sig", "replace").strip() or "(empty)"
    except OSError as error:
        raise Refused(
            f"Cannot read {file}, named by APISTASH_ID_TOKEN_FILE: {error.strerror}."
        ) from None


def _audience(token: str, url: str, account: str) -> tuple[str, str]:
    if not (claims := _claims(token)):
        raise Refused(
            "APISTASH_ID_TOKEN, or its file, must hold a JSON Web Token and nothing else."
        )
    listed = claims["aud"] if isinstance(claims.get("aud"), list) else [claims.get("aud")]
    for server, slug in (split_address(str(each)) for each in listed):
        if slug and _is_safe(server) and url in ("", server) and account in ("", slug):
            return server, slug
    wanted = f"{url or 'https://HOST'}/o/{account or 'ACCOUNT'}"
    has = ", ".join(map(str, listed))
    raise Refused(f"The audience of this job's token is {has}. Ask its platform for {wanted}.")


def _is_safe(url: str) -> bool:
    formed = re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[\w./-]*)?", url, re.ASCII)
    return formed is not None and http.is_secure(url)


def _claims(token: str) -> Json:
    """A JSON Web Token's claims, which only the server verifies. Any other text has none."""
    with suppress(ValueError, TypeError):
        if found := re.fullmatch(r"[\w-]+\.([\w-]+)\.[\w-]*", token, re.ASCII):
            return dict(json.loads(base64.urlsafe_b64decode(found[1] + "==")))
    return {}


def _who(token: str) -> list[str]:
    claims = _claims(token)
    return [str(claims.get(name)) for name in ("iss", "sub")]


def _ask(who: str, address: str, form: bytes | None, headers: dict[str, str]) -> tuple[int, Json]:
    try:
        reply = http.send(address, form, headers, seconds=SECONDS, most_bytes=65_536)
    except http.NoReply as cause:
        raise Unanswered(f"Cannot reach {who} for this job's token: {cause}.") from None
    with suppress(ValueError, TypeError):
        return reply.status, dict(json.loads(reply.body))
    return reply.status, {}


def _variable(name: str) -> str:
    """Its value, or nothing. A client that passes on a variable that is not set gives its name."""
    value = os.environ.get(name, "").strip()
    return "" if value.startswith("$") else value
