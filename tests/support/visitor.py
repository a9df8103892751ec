"""Visits the dashboard over plain HTTP, and sends its forms as a browser would."""

import html
import re
import secrets
from dataclasses import dataclass, field
from html.parser import HTMLParser

import httpx

HOME = "/dashboard/accounts/example"


@dataclass
class PageForm:
    action: str
    pairs: list = field(default_factory=list)
    # The names of its radio buttons, in order.
    questions: list = field(default_factory=list)

    def __getitem__(self, name):
        return next((value for key, value in self.pairs if key == name), None)

    def but(self, changes):
        """A key is a name, or (name, n) for its nth field. A list replaces all of that name."""
        pairs = list(self.pairs)
        for key, value in changes.items():
            name, nth = key if isinstance(key, tuple) else (key, 0)
            places = [at for at, pair in enumerate(pairs) if pair[0] == name]
            if isinstance(value, list):
                pairs = [pair for pair in pairs if pair[0] != name] + [(name, v) for v in value]
            elif places:
                pairs[places[nth]] = name, value
            else:
                pairs.append((name, value))
        return PageForm(self.action, pairs, self.questions)


class _Forms(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.forms, self._select, self._area, self._template = [], None, False, False
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self._template |= tag == "template"
        if tag == "form":
            self.forms.append(PageForm(given.get("action")))
        if self._template or not self.forms:
            return
        form, name, type = self.forms[-1], given.get("name"), given.get("type")
        if type == "radio" and name not in form.questions:
            form.questions.append(name)
        if tag == "input" and (type not in ("checkbox", "radio") or "checked" in given):
            form.pairs.append((name, ("", b"") if type == "file" else given.get("value", "")))
        elif tag in ("textarea", "select"):
            form.pairs.append((name, None))
            self._area, self._select = tag == "textarea", name if tag == "select" else None
        elif (
            tag == "option" and self._select and ("selected" in given or form.pairs[-1][1] is None)
        ):
            form.pairs[-1] = self._select, given.get("value")

    def handle_data(self, data):
        if self._area:
            self.forms[-1].pairs[-1] = self.forms[-1].pairs[-1][0], data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._template &= tag != "template"
        self._area, self._select = False, None if tag == "select" else self._select


def forms_in(response):
    return _Forms(response.text).forms


def form_in(response, do, **held):
    """The first form with this action whose fields hold these values."""
    wanted = held | {"do": do}
    found = [f for f in forms_in(response) if all(f[k] == v for k, v in wanted.items())]
    assert found, words(response)
    return found[0]


def words(response):
    """What the page's main part says, on one line."""
    main = response.text.partition("<main")[2].partition(">")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", main)).split())


class Visitor:
    def __init__(self, world, who="administrator", url="http://localhost:1"):
        self.http = httpx.Client(transport=world.stack, base_url=url, follow_redirects=True)
        self.signed_in = who and self.http.post("/dashboard", data={"key": world.key(who)})

    def get(self, page):
        return self.http.get(page if page.startswith("/") else f"{HOME}/{page}")

    def read(self, page):
        response = self.get(page)
        assert response.status_code == 200, words(response)
        return words(response)

    def hidden(self, page, name):
        return re.search(f'name="{name}" value="([^"]*)"', self.get(page).text)[1]

    def post(self, page, do, /, headers=None, files=None, **fields):
        """Sends a form of just these fields, and confirms it if the answer asks."""
        token = self.hidden("/dashboard", "token")
        fields = {"token": token, "do": do, "nonce": secrets.token_hex()} | fields
        path = page if page.startswith("/") else f"{HOME}/{page}"
        answer = self.http.post(path, data=fields, headers=headers, files=files)
        return self.confirm(answer, do) if 'id="consequences"' in answer.text else answer

    def open(self, page, do="save", /, **held):
        return form_in(self.get(page), do, **held)

    def send(self, form, changes=None, /, **fields):
        """A file is (name, bytes) or (name, bytes, type)."""
        body = b""
        for name, value in form.but((changes or {}) | fields).pairs:
            head = f'--edge\r\nContent-Disposition: form-data; name="{name}"'
            if isinstance(value, tuple):
                filename, content, type = (*value, "application/octet-stream")[:3]
                head += f'; filename="{filename}"\r\nContent-Type: {type}'
            else:
                content = re.sub("\r\n|\r|\n", "\r\n", str(value)).encode()
            body += f"{head}\r\n\r\n".encode() + content + b"\r\n"
        headers = {"content-type": "multipart/form-data; boundary=edge"}
        return self.http.post(form.action, content=body + b"--edge--\r\n", headers=headers)

    def confirm(self, response, do, **fields):
        assert "Nothing has been changed yet" in response.text, words(response)
        return self.send(form_in(response, do), **fields)
