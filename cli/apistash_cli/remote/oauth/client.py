"""The API's client for a login by browser, whose token changes as time passes."""

import httpx

from apistash import Json
from apistash_cli.remote.api import Api, Refused
from apistash_cli.remote.oauth import saved


class SignedInApi(Api):
    def __init__(self, login: Json, use: saved.Use) -> None:
        super().__init__(login["url"], login[use])
        self._id, self._use, self._issuer = login["id"], use, saved.issuer_of(login)

    def post(
        self, path: str, body: object, headers: dict[str, str] | None = None
    ) -> httpx.Response:
        response = super().post(path, body, self._bearer() | (headers or {}))
        if response.status_code == 401:  # a token can end sooner than this machine's clock says
            response = super().post(path, body, self._bearer(saved.FRESH) | (headers or {}))
        if response.status_code == 401 and b'"unauthenticated"' in response.content:
            raise self._ended()
        return response

    def _bearer(self, lasting: float = 60) -> dict[str, str]:
        try:
            return {"authorization": f"Bearer {saved.token(self._id, self._use, lasting)}"}
        except saved.Ended:
            raise self._ended() from None

    def _ended(self) -> Refused:
        cause = "Your sign-in has ended, or your access is suspended."
        return Refused("unauthenticated", f"{cause} Run `apistash login {self._issuer}`.")
