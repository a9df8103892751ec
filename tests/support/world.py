"""A whole deployment in process: the real handlers over moto."""

import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx

from apistash.models.keys import new_key
from apistash_cli.local import server, template
from apistash_cli.local.stack import Stack
from apistash_cli.remote.api import Api
from tests.support.doors import ALL_ACTIONS, EVERYTHING, META, MODERN, Doors, Refused, refused
from tests.support.roles import RoleSession
from tests.support.wire import Wire

__all__ = ["ALL_ACTIONS", "CONTRACT", "EVERYTHING", "META", "MODERN", "Refused", "World", "refused"]

CONTRACT = Path(__file__).parents[1] / "contract"


class World(Doors):
    def __init__(self, folder=None, **parameters):
        self.stack = Stack(folder, parameters=parameters)
        for name, function in self.stack.functions.items():
            function.session = RoleSession(function.session, name)
        self.wire = Wire(self.stack.database)
        self.http = httpx.Client(transport=self.stack, base_url="http://localhost")
        self.dynamodb = self.stack.dynamodb
        self.tables = [table["TableName"] for table in template.tables()]
        self.operator_key = new_key()
        self.stack.install_operator_key(self.operator_key)
        self.keys = {}

    @classmethod
    def with_examples(cls, **parameters):
        return cls.holding(examples(), **parameters)

    @classmethod
    def holding(cls, saved, **parameters):
        """A new world with the accounts and keys that another one `saved()`."""
        world, (items, keys) = cls(**parameters), saved
        for table, item in items:
            world.stack.database.load(table, item)
        world.keys.update(keys)
        return world

    def saved(self):
        """Its accounts' items and keys. A slow set-up runs once, and each test gets a copy."""
        return [pair for pair in self.items() if pair[1]["pk"]["S"] != "deployment"], self.keys

    def items(self):
        """As a Scan would give them, only faster."""
        return self.stack.database.items()

    def rewind(self, items):
        """Makes every function cold, and puts the tables back as `items()` gave them."""
        for function in self.stack.functions.values():
            function.idle.clear()
        if items:
            self.stack.database.clear()
            for table, item in items:
                self.stack.database.load(table, item)

    def interleaved(self, call, other):
        """Yields what `call` returns with `other` run before each of its requests in turn."""
        start = self.items()
        self.rewind(start)
        with self.wire.recording() as sent:
            call()
        for nth in range(1, len(sent) + 1):
            self.rewind(start)
            with self.wire.before(None, other, nth):
                result = call()
            yield result

    def api(self, key=None):
        return Api("http://localhost", self.key(key), transport=self.stack)

    @contextmanager
    def served(self, invoke=None):
        """Yields a loopback URL."""
        with server.listen(0) as listener:
            running = server.server_for(server.application(invoke or self.stack.invoke))
            thread = threading.Thread(target=running.run, args=([listener],))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread.start()
            try:
                yield url
            finally:
                running.should_exit = running.force_exit = True
                thread.join()


@cache
def examples():
    """The items and the keys of the contract's two example accounts."""
    world = World()
    world.apply(CONTRACT / "example-organization.yaml")
    world.apply(CONTRACT / "example-personal.yaml")
    return world.saved()
