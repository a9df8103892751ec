"""One request, as a page sees it: who asks, what they sent, and the admin API on their behalf."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from apistash.models.errors import Refusal
from apistash.models.keys import Credential
from apistash.models.kinds import KINDS
from apistash.operations import AdminRequest, Answer, Item, PageOf, ops
from apistash.services.api import dispatch
from apistash.services.content.models.items import ItemView
from apistash.services.people.models.accounts import AccountView, Identity
from apistash.store.store import Store
from apistash.transport.codes import HTTP_STATUS
from apistash.transport.gateway import Request
from apistash_dashboard.web import passes
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.render import TEMPLATES
from apistash_dashboard.web.side_by_side import Comparer
from apistash_dashboard.web.source import Marker

ROOT = "/dashboard"


@dataclass(frozen=True)
class Question:
    """A clash, as a form asks about it. A side that removed the thing is None."""

    id: str
    title: str
    ours: str | None
    theirs: str | None
    # Digests of our side. The form returns them, so that a later edit is noticed. See clashes.py.
    asked: str
    # "ours", "theirs", or empty if it is still open.
    answer: str
    # The form's field that holds our side and, if that is in a row, the row's key.
    field: str
    entry: str
    # Whether `ours` has gained their changes to other lines of the text.
    has_their_lines: bool


@dataclass
class Visit:
    """The state of one request. It is filled in step by step, so an error page can use it too."""

    store: Store
    request: Request
    query: Form = field(default_factory=Form)
    form: Form = field(default_factory=Form)
    secret: str = field(default="", repr=False)
    identity: Identity | None = None
    account: AccountView | None = None
    problem: Refusal | None = None
    # The clashes that this request's merge has met, settled or not.
    questions: list[Question] = field(default_factory=list)
    # Goes in each form of the response, so that a repeat can be recognized. See submit.py.
    nonce: str = field(default_factory=secrets.token_urlsafe, repr=False)
    marker: Marker = field(default_factory=Marker, repr=False)
    comparer: Comparer = field(default_factory=Comparer, repr=False)

    @property
    def credential(self) -> Credential:
        return passes.session(self.secret)

    @property
    def token(self) -> str:
        return passes.form_token(self.secret)

    @property
    def is_operator(self) -> bool:
        return self.identity is not None and self.identity.role == "operator"

    @property
    def is_admin(self) -> bool:
        """Whether the visitor is an admin or the operator.

        Pages use this only to hide controls. The API checks the rights itself.
        """
        return self.identity is not None and self.identity.role in ("admin", "operator")

    def manages(self, space: str) -> bool:
        """Whether the visitor may change the content of the space with this label."""
        return self.is_admin or (self.identity is not None and space in self.identity.manages)

    def may_remove(self, item: ItemView) -> bool:
        """Whether the visitor may rename or delete the item. If an admin hid it, admins only."""
        return self.is_admin or (self.manages(item.space) and (item.exposed or item.open_to_expose))

    def may_decide(self, item: ItemView) -> bool:
        """Whether the visitor may expose the item, or approve a version that an agent saved."""
        return self.is_admin or (self.may_remove(item) and not KINDS[item.type].callable)

    @property
    def reviews(self) -> bool:
        return self.is_admin or bool(self.identity and self.identity.maintains)

    @property
    def in_organization(self) -> bool:
        return self.account is not None and self.account.scope == "organization"

    # The admin API

    def ask(self, request: AdminRequest[Answer]) -> Answer:
        if self.account and "account" not in request.fields:
            request = request.but(account=self.account.account)
        return dispatch.ask(self.store, self.credential, request)

    def every(self, request: AdminRequest[PageOf[Item]]) -> Iterator[Item]:
        cursor: str | None = ""
        while cursor is not None:
            page = self.ask(request.but(cursor=cursor))
            yield from page.items
            cursor = page.next_cursor

    def count_awaiting(self) -> int:
        """How many proposals the visitor could approve. An error page asks the store for none."""
        if self.problem or not (self.reviews and self.in_organization):
            return 0
        return sum(each.awaits_you for each in self.ask(ops.proposals.list()).items)

    # Addresses

    @property
    def page_name(self) -> str:
        """The first step of the path after /dashboard/accounts/ACCOUNT, such as `item`."""
        return "".join(self.request.path.split("/")[4:5])

    def url(self, page: str, /, **query: Any) -> str:
        """A page of this account, or of the deployment outside one."""
        base = account_url(self.account.account) if self.account else ROOT
        return _address(f"{base}/{page}", Form.of(query))

    def here(self, **changes: Any) -> str:
        return _address(
            self.request.path, self.query.but(**{"done": None, "again": None} | changes)
        )

    # Answers

    def show(self, template: str, /, **values: Any) -> Reply:
        page = TEMPLATES.get_template(f"{template}.html").render(values, visit=self)
        return Reply(HTTP_STATUS[self.problem.code] if self.problem else 200, page.encode())

    def done(self, what: str) -> Reply:
        """Shows the page again, with one of the layout's notices."""
        return redirect(self.here(done=what))

    def refused(self, action: str) -> Form | None:
        """What was typed, if this is the action that was just refused."""
        return self.form if self.problem and self.form["do"] == action else None


View = Callable[[Visit], Reply]


class Page:
    """A form posts to its own page, with `do` naming the action. Refused, it is shown again."""

    def __init__(self, show: View, /, **actions: View) -> None:
        self.show = show
        self.actions = actions


def account_url(slug: str) -> str:
    return f"{ROOT}/accounts/{slug}"


def _address(path: str, query: Form) -> str:
    given = urlencode([pair for pair in query.pairs if pair[1]], safe=":/@")
    return quote(path, safe="/%") + (f"?{given}" if given else "")
