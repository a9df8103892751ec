"""Brings what a login is served to a client's files: ask, choose, plan, install, report.

It starts in run.py. A session waits for this code, so it imports only the standard
library, and what only a change needs is imported late. See docs/delivery.md.
"""
