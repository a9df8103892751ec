"""A webhook's receiver on loopback, which checks each signature with the standard's own library."""

import json
import threading
from contextlib import contextmanager

from standardwebhooks import Webhook

from apistash_cli.local import webhooks
from apistash_cli.remote.webhooks import receiver
from tests.support.far_end import far_end

SERVER = "http://localhost:1"
PATH = "/hooks/T0PSECRET?sig=Zq9-7f3a"
# For tests that store a webhook and never feed the stream, so that nothing is sent.
UNUSED_RECEIVER = receiver("https://receiver.invalid/", SERVER)


class Receiver:
    """`accepted` has the bodies that it took. Set `status` and `headers` to fail others."""

    def __init__(self, server, scheme):
        self.server, self.url = server, f"{scheme}://{server.host}{PATH}"
        # A test that adds the webhook by the command sets this from what the command prints.
        self.secret = None
        self.status, self.headers, self.accepted = 200, {}, []
        self._arrived = threading.Condition()
        server.respond = self.respond

    def add(self, world, name="news", by=None, format=None, **settings):
        world.admin("webhooks/create", by, name=name, receiver=self.given(format), **settings)
        return self

    def given(self, format=None):
        given = receiver(self.url, SERVER, format)
        self.secret = given["signing_secret"]
        return given

    def respond(self, handler):
        seen = handler.seen
        if self.secret:
            Webhook(self.secret).verify(seen.body, dict(seen.headers))
        body = json.loads(seen.body)
        status = self.status(body) if callable(self.status) else self.status
        if status == 200:
            with self._arrived:
                self.accepted.append(body)
                self._arrived.notify_all()
        handler.reply(status, **self.headers)

    def wait_for(self, count=1, seconds=60):
        """For a server that sends by itself. Returns all that has been accepted."""
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.accepted) >= count, seconds)
        return self.accepted

    def told(self):
        """Each standard message's type and target."""
        return [f"{body['type']} {body['data']['target']}" for body in self.accepted]

    def ids(self):
        """Of every request, accepted or not."""
        return [seen.headers["webhook-id"] for seen in self.server.seen]


@contextmanager
def receiving(folder=None):
    """Plain HTTP, which only a local server sends. Given a folder for its authority, HTTPS."""
    with far_end(folder) as server:
        yield Receiver(server, "https" if folder else "http")


def deliver(world, *, retry=False):
    """Feeds a `World`'s audit stream to the function, or runs its schedule too. Waits for both."""
    for start in (webhooks.feed, webhooks.retry) if retry else (webhooks.feed,):
        start(world.stack)
        for thread in list(world.stack.background):
            thread.join()
