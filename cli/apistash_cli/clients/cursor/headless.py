"""Cursor is not run headless, since no test here can show that it stays inside a project."""

from apistash_cli.clients.headless import Headless

HEADLESS = Headless()
