"""Signs in through a browser (RFC 8252), and signs out."""

import queue
import secrets
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

from apistash import Json
from apistash_cli.remote.oauth import endpoints, renew, saved
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.system.state import write_json

WAIT_SECONDS = 600

_PAGE = (
    "<!doctype html><html lang=en><meta charset=utf-8><meta name=color-scheme content='light dark'>"
    "<title>apistash</title><p style='margin:20vh auto;text-align:center;font:1.1rem system-ui'>{}"
)


def sign_in(url: str, account: str, *, invitation: str = "", open_browser: bool = True) -> Json:
    """Saves a new sign-in, and ends any earlier one to the same account."""
    issuer, verifier = f"{url}/o/{account}", secrets.token_urlsafe(32)
    # Before a browser opens, check the address: our endpoint refuses a request with no token.
    _, probed = endpoints.post(issuer, "revoke")
    if cause := probed.get("unreachable"):
        raise Failure(f"Cannot reach {url}: {cause}.")
    if probed.get("error") != "invalid_request":
        raise Failure(f"{issuer} does not answer as apistash's sign-in does. Check the address.")
    with _Listener() as listener:
        request = {
            "response_type": "code",
            "client_id": saved.CLIENT_ID,
            "redirect_uri": listener.address,
            "state": listener.state,
            **endpoints.challenge_for(verifier),
            "resource": f"{issuer}/mcp",
        }
        start = f"/authorize?{urlencode(request)}"
        if invitation:
            start = f"/invitation?{urlencode({'code': invitation, 'then': start})}"
        answer = listener.wait(issuer + start, open_browser)
    if answer.get("iss") != issuer:
        raise Failure(f"The answer did not come from {issuer}, so it was ignored.")
    if "code" not in answer:
        raise Failure(f"The sign-in was not allowed ({answer.get('error', 'no code')}).")
    asked_at = time.time()
    status, tokens = endpoints.post(
        issuer,
        "token",
        grant_type="authorization_code",
        code=answer["code"],
        code_verifier=verifier,
        redirect_uri=listener.address,
        device=socket.gethostname(),
    )
    if status != 200:
        cause = tokens.get("error_description", "The server did not answer.")
        raise Failure(f"The sign-in did not finish. {cause} Run the command again.")
    new: Json = {"url": url, "account": account, "id": secrets.token_hex(8), "since": time.time()}
    with renew.lock():
        earlier = [each["id"] for each in saved.every().values() if saved.issuer_of(each) == issuer]
        saved.keep(new, tokens, asked_at)
    for id in earlier:
        sign_out(id)
    return saved.load(new["id"]) or {}


def note_user(id: str, user: str) -> None:
    """Saves the member's e-mail address with a sign-in, so that messages can name them offline."""
    with renew.lock():
        if login := saved.load(id):
            write_json(saved.path(id), login | {"user": user})


def sign_out(id: str) -> None:
    with renew.lock():
        earlier = saved.load(id)
        saved.path(id).unlink(missing_ok=True)
    if earlier:
        _revoke(earlier)


def _revoke(old: Json) -> None:
    issuer = saved.issuer_of(old)
    if endpoints.post(issuer, "revoke", token=old["refresh_token"])[0] != 200:
        output.warn(f"The server could not be told that the sign-in is over. End it at {issuer}.")


class _Listener(ThreadingHTTPServer):
    """Takes the answer from the browser's redirect, or from its address pasted in."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Callback)
        self.address = f"http://127.0.0.1:{self.server_port}/callback"
        self.state = secrets.token_urlsafe(16)
        self.answers: queue.Queue[dict[str, str]] = queue.Queue()

    def wait(self, start: str, open_browser: bool) -> dict[str, str]:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        output.note(f"Sign in with your browser, at:\n  {start}", "")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(start,), daemon=True).start()
            output.note("If the browser is on another machine, run this with --no-browser.")
        else:
            output.note("If it ends on a page that cannot load, paste that page's address here:")
            threading.Thread(target=self._read_pasted, daemon=True).start()
        try:
            return self.answers.get(timeout=WAIT_SECONDS)
        except queue.Empty:
            raise Failure("Nobody signed in within ten minutes. Run the command again.") from None
        finally:
            self.shutdown()

    def answer_in(self, address: str) -> dict[str, str]:
        """Empty unless the address answers this very request."""
        answer = dict(parse_qsl(address.strip().partition("?")[2]))
        return answer if answer.get("state") == self.state else {}

    def _read_pasted(self) -> None:
        # Unbuffered, since a thread that holds the buffer's lock would stop Python from exiting.
        with (
            suppress(OSError, ValueError),
            open(sys.stdin.fileno(), "rb", 0, closefd=False) as keys,
        ):
            for line in keys:
                if answer := self.answer_in(line.decode(errors="replace")):
                    return self.answers.put(answer)
                output.note("That is not the address of this sign-in. Paste the whole of it.")
        return None


class _Callback(BaseHTTPRequestHandler):
    server: _Listener
    timeout = 5

    def do_GET(self) -> None:
        answer = self.server.answer_in(self.path)
        said = "You can close this tab, and go back to the terminal."
        page = _PAGE.format(said if answer else "This is not the sign-in that apistash waits for.")
        self.send_response(200 if answer else 400)
        self.send_header("content-type", "text/html; charset=utf-8")
        self.send_header("content-length", str(len(page)))
        self.end_headers()
        self.wfile.write(page.encode())
        if answer:
            self.server.answers.put(answer)

    def log_message(self, *_: object) -> None:
        """A request's line holds the code."""
