"""Runs a function's real handler as Lambda does: each instance takes one request at a time."""

import importlib.util
import os
import sys
import threading
import uuid
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from unittest import mock

import botocore.session

from apistash.transport.gateway import Event
from apistash_cli.local import template

Instance = Callable[[Event], Event]

_starting = threading.Lock()


class Function:
    def __init__(
        self, name: str, session: botocore.session.Session, parameters: Mapping[str, str]
    ) -> None:
        self._name = name
        self.session = session
        self._environment = template.environment(name, parameters)
        self.idle: list[Instance] = []
        # Only Lambda makes a deployed function's context, so nothing here can be set there.
        self.context: dict[str, object] = {"function_name": name, "is_local": True}

    def start(self) -> Instance:
        """A cold instance, with caches of its own."""
        path = template.ROOT / template.functions()[self._name]["CodeUri"] / "handler.py"
        spec = importlib.util.spec_from_file_location(f"{self._name}_handler", path)
        assert spec is not None
        assert spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        with (
            _starting,
            mock.patch.dict(os.environ, self._environment),
            mock.patch.object(botocore.session, "get_session", return_value=self.session),
            mock.patch.object(sys, "path", [*sys.path, str(path.parent)]),
        ):
            spec.loader.exec_module(module)
        return lambda event: module.handler(
            event, SimpleNamespace(aws_request_id=str(uuid.uuid4()), **self.context)
        )

    def invoke(self, event: Event) -> Event:
        try:
            instance = self.idle.pop()
        except IndexError:
            instance = self.start()
        response = instance(event)
        self.idle.append(instance)
        return response
