"""The steps that sign a person in, provision one, and open the dashboard."""

import re
import secrets

import httpx

from apistash.models.keys import hash_key, new_key
from apistash.models.records.sign_in import COMMAND
from apistash.operations import ops
from apistash_cli.check.content import MEMBER
from apistash_cli.check.probe import Probe, require
from apistash_cli.remote.oauth.endpoints import challenge_for

_CALLBACK = "http://127.0.0.1:1/callback"  # the redirect is read, and never followed
_NO_COOKIE = "A proxy or a CDN in front of the stack drops cookies."


def invitation(probe: Probe) -> None:
    site, verifier = f"/o/{probe.account}", secrets.token_urlsafe(32)
    probe.send("POST", probe.admin(ops.members.invite(user=MEMBER))["path"], expect=[303])
    require(MEMBER in probe.send("GET", site).text, "The browser was not signed in.", _NO_COOKIE)
    client = {"client_id": COMMAND, "redirect_uri": _CALLBACK}
    request = client | {"response_type": "code"} | challenge_for(verifier)
    allowed = probe.press(probe.send("GET", f"{site}/authorize", params=request), "allow")
    code = httpx.URL(allowed.headers["location"]).params["code"]
    grant = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
    tokens = probe.send("POST", f"{site}/token", data=client | grant).json()
    grant = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    tokens = probe.send("POST", f"{site}/token", data=client | grant).json()
    who = probe.send("POST", "/v1/admin/whoami", key=tokens["access_token"], json={}).json()
    require(who.get("user") == MEMBER, "The token stands for somebody else.")


def scim(probe: Probe) -> None:
    users, token, name = f"/o/{probe.account}/scim/v2/Users", new_key(), "a+b@example.invalid"
    probe.admin(ops.scim.set_token(key_hash=hash_key(token)))
    user = {"schemas": ["urn:ietf:params:scim:schemas:core:2.0:User"], "userName": name}
    kind = {"content-type": "application/scim+json"}
    probe.send("POST", users, expect=[201], key=token, json=user, headers=kind)
    found = probe.send("GET", users, key=token, params={"filter": f'userName eq "{name}"'}).json()
    cause = "Something in front of the function decodes or drops the query."
    require(found["totalResults"] == 1, "A filter did not find the new user.", cause)


def dashboard(probe: Probe) -> None:
    probe.send("GET", probe.post("/dashboard/link", {})["path"], expect=[303])
    page = probe.send("GET", f"/dashboard/accounts/{probe.account}")
    try:
        require(probe.account in page.text, "The page does not show the account.")
        probe.send("GET", re.findall(r'href="(/[^"]*\.css[^"]*)"', page.text)[0])
    finally:
        probe.press(page, "sign_out")
