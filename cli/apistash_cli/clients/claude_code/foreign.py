"""Tells Claude Code's events from those of Copilot, VS Code and Cursor, which run its hooks too.

The entries that pass on the parts of a long text load this, so it imports next to nothing.
"""

import os


def is_foreign(event: bytes) -> bool:
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    theirs = b'"timestamp"' in event or b'"cursor_version"' in event
    return theirs and not (session and session.encode() in event)
