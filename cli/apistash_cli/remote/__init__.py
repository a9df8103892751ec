"""Talking to a server: its API, logins, OAuth and HTTP."""
