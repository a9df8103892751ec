"""One request to one account's sign-in address."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qs

from apistash.models.errors import Refusal
from apistash.models.records.core import Account
from apistash.models.records.sign_in import Settings
from apistash.store import sign_ins
from apistash.store.snapshot import Snapshot
from apistash.store.store import Store
from apistash.transport import web
from apistash.transport.gateway import Request, Unreadable
from apistash.transport.runtime import Exchange

MAX_BODY_BYTES = 16_000


@dataclass(frozen=True)
class Realm:
    """An account that exists, with its sign-in settings."""

    account: Account
    settings: Settings

    @property
    def id(self) -> str:
        return self.account.tenant.id


@dataclass(frozen=True)
class Site:
    """A request, and the account's name in its path. The account may not exist: see `realm`."""

    exchange: Exchange
    slug: str
    loopback_ca: str | None = None

    @property
    def store(self) -> Store:
        return self.exchange.runtime.store

    @property
    def request(self) -> Request:
        return self.exchange.request

    @property
    def path(self) -> str:
        return f"/o/{self.slug}"

    @property
    def issuer(self) -> str:
        return web.origin_of(self.request) + self.path

    @property
    def resource(self) -> str:
        return f"{self.issuer}/mcp"

    @property
    def raw_query(self) -> str:
        return str(self.request.event.get("rawQueryString") or "")

    @cached_property
    def query(self) -> dict[str, list[str]]:
        return _fields(self.raw_query)

    @cached_property
    def form(self) -> dict[str, list[str]]:
        return _fields(self.body().decode(errors="replace"))

    def asked(self, name: str) -> str:
        return self.query.get(name, [""])[0]

    def sent(self, name: str) -> str:
        return self.form.get(name, [""])[0]

    def body(self) -> bytes:
        try:
            body = self.request.body()
        except Unreadable as error:
            raise Refusal("invalid_params", str(error)) from None
        if len(body) > MAX_BODY_BYTES:
            raise Refusal("limit_exceeded", f"The body is over {MAX_BODY_BYTES:,} bytes.")
        return body

    def realm(self) -> Realm | None:
        return self.store.read(self.realm_in)

    def realm_in(self, snapshot: Snapshot) -> Realm | None:
        account = snapshot.account(self.slug)
        return Realm(account, sign_ins.settings(snapshot, account.tenant)) if account else None


def _fields(encoded: str) -> dict[str, list[str]]:
    """A field with no value counts as left out, as OAuth asks."""
    try:
        return parse_qs(encoded, max_num_fields=50)
    except ValueError:
        raise Refusal("limit_exceeded", "The request has over 50 fields.") from None
