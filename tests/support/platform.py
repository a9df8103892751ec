"""A CI platform on loopback: an OpenID issuer, and GitHub's endpoint at which a job asks it."""

import secrets
import time
from functools import cache

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.provider import Provider, running
from tests.support.signing_in import query_of

SUBJECT = "repo:acme/web:environment:apistash"
ADDRESS = "http://localhost/o/example"


@cache
def key(name="first"):
    return RSAKey.generate_key(2048, {"kid": name})


class Platform(Provider):
    def __init__(self):
        super().__init__()
        # As GitHub's, its metadata has no endpoints for people.
        self.metadata = {name: self.metadata[name] for name in ("issuer", "jwks_uri")}
        self.published, self.subject, self.job_secret = ["first"], SUBJECT, secrets.token_hex(8)
        self.broken = {"/keys": self._keys, "/job": self._for_job}
        self.trust = {"issuer": self.issuer, "subject": SUBJECT}

    def id_token(self, aud=ADDRESS, signed_with=None, header=(), **claims):
        """None leaves a claim out."""
        now, signer = int(time.time()), signed_with or key(self.published[-1])
        usual = {"iss": self.issuer, "sub": self.subject, "aud": aud, "repository_owner_id": "123"}
        said = usual | {"nbf": now - 5, "iat": now, "exp": now + 300} | claims
        header = {"alg": "RS256", "kid": signer.kid, "x5t": "unused"} | dict(header)
        return jwt.encode(header, {k: v for k, v in said.items() if v is not None}, signer)

    def actions(self):
        """The variables of a job that has `id-token: write`."""
        return {
            "GITHUB_ACTIONS": "true",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.base}/job?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": self.job_secret,
        }

    def _keys(self, handler):
        handler.reply(200, {"keys": [key(name).as_dict(False) for name in self.published]})

    def _for_job(self, handler):
        if handler.headers["authorization"] != f"Bearer {self.job_secret}":
            return handler.reply(401, {})
        return handler.reply(200, {"value": self.id_token(query_of(handler.path)["audience"])})


def platform_on_loopback():
    return running(Platform())


def exchange(world, token, account="example", **more):
    form = {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "subject_token": token,
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
    }
    return world.http.post(f"/o/{account}/token", data=form | more)
