"""An OpenID Connect provider on loopback that a test can make say anything, right or wrong."""

import base64
import json
import secrets
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode

from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import ECKey

from tests.support.signing_in import DEV, query_of

CLIENT_ID, CLIENT_SECRET = "apistash", "the provider's s3cret+/="


@cache
def key(name="published"):
    return ECKey.generate_key("P-256", {"kid": "one"})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, path = self.server, self.path.partition("?")[0]
        provider.seen.append(path)
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        if path in provider.broken:
            return provider.broken[path](self)
        if path == "/token":
            return self.reply(*provider.token(dict(parse_qsl(body)), self.headers["authorization"]))
        if path == "/authorize":
            back = (asked := query_of(self.path))["redirect_uri"]
            known = back in provider.redirect_uris
            error = "invalid_scope" if provider.refuses(asked) else "login_required"
            return self.reply(302 if known else 400, {}, f"{back}?error={error}" * known)
        documents = {"/keys": {"keys": [key().as_dict(False)]}, "/me": provider.user_info}
        return self.reply(200, documents.get(path, provider.metadata))

    do_POST = do_GET

    def reply(self, status, value, location=""):
        with suppress(OSError):
            self.send_response(status)
            self.send_header("location", location)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    def __init__(self, base=None, issuer=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base = base or f"http://127.0.0.1:{self.server_port}"
        # The path is random, or a reused port would be remembered.
        self.issuer = issuer or f"{self.base}/{secrets.token_hex(4)}"
        self.metadata = {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.base}/authorize",
            "token_endpoint": f"{self.base}/token",
            "jwks_uri": f"{self.base}/keys",
            "userinfo_endpoint": f"{self.base}/me",
        }
        self.seen, self.broken, self.codes, self.redirect_uris = [], {}, {}, []
        self.user_info, self.issued = {"sub": "dev"}, []
        # Its live refresh tokens, and the claims that have changed since each was given.
        self.grants, self.changed = {}, {}
        self.offline, self.offline_allowed = lambda asked: True, True
        self.rotates, self.disabled, self.refused_scopes = True, False, ()

    def configure(self, world, **settings):
        provider = {"issuer": self.issuer, "client_id": CLIENT_ID}
        world.admin("sign_in/put", sign_in=provider | settings)
        world.admin("sign_in/set_secret", value=CLIENT_SECRET)

    def answer(self, address, signed_with=None, algorithm="ES256", **claims):
        """Where the browser goes back to, once a person has signed in. None leaves a claim out."""
        asked = query_of(address)
        said = {"sub": "dev", "email": DEV, "email_verified": True} | claims
        token = self.signed({"nonce": asked["nonce"]} | said, signed_with, algorithm)
        self.codes[code := secrets.token_hex(16)] = asked, token, said
        self.issued += [code, token]
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def signed(self, claims, signed_with=None, algorithm="ES256"):
        now = int(time.time())
        usual = {"iss": self.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 60}
        said = {k: v for k, v in (usual | claims).items() if v is not None}
        return jwt.encode({"alg": algorithm, "kid": "one"}, said, signed_with or key())

    def refuses(self, asked):
        return any(scope in self.refused_scopes for scope in asked["scope"].split())

    def sign_in(self, browser, **claims):
        """The response to the browser's return."""
        sent = browser.http.get(f"{browser.path}/login")
        assert sent.status_code == 303, sent.text
        return browser.http.get(self.answer(sent.headers["location"], **claims))

    def token(self, form, authorization):
        client = base64.b64decode((authorization or "").removeprefix("Basic ")).decode()
        if list(map(unquote, client.split(":"))) != [CLIENT_ID, CLIENT_SECRET]:
            return 401, {"error": "invalid_client"}
        if form["grant_type"] == "refresh_token":
            return self._renew(form["refresh_token"])
        asked, token, said = self.codes.pop(form["code"], ({}, "", {}))
        proof = (form["redirect_uri"], create_s256_code_challenge(form["code_verifier"]))
        if proof != (asked.get("redirect_uri"), asked.get("code_challenge")):
            return 400, {"error": "invalid_grant"}
        if self.offline(asked) and not self.offline_allowed:
            return 400, {"error": "not_allowed"}
        return 200, self._tokens(token, said if self.offline(asked) else None)

    def _renew(self, token):
        if self.disabled or token not in self.grants:
            return 400, {"error": "invalid_grant"}
        said = self.grants.pop(token) if self.rotates else self.grants[token]
        return 200, self._tokens(self.signed(said | self.changed), said if self.rotates else None)

    def _tokens(self, id_token, renewable):
        tokens = {"id_token": id_token, "access_token": secrets.token_hex(16)}
        if renewable:
            tokens["refresh_token"] = secrets.token_hex(16)
            self.grants[tokens["refresh_token"]] = renewable
        self.issued += tokens.values()
        return tokens | {"token_type": "Bearer"}


def scripted_provider():
    return running(Provider())


@contextmanager
def running(provider):
    with provider:
        threading.Thread(target=provider.serve_forever, args=(0.01,)).start()
        try:
            yield provider
        finally:
            provider.shutdown()
