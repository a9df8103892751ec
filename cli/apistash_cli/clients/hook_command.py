"""Spells the hook's command for each kind of shell."""

import json
import re
from typing import NamedTuple

# Where the installer puts it. An editor that was started from the desktop may lack that in PATH.
_INSTALLED = '"$HOME/.local/bin/apistash"'
_OURS = re.compile(r"(test -e [^;]*; )?\(?apistash hook ")


class HookCommand(NamedTuple):
    event: str
    matcher: str
    # What follows `apistash`.
    arguments: str
    # The reply that is printed if the command is missing. Only a session's first hook has one.
    if_missing: object = None
    # A POSIX shell does not start the command if this path exists.
    skip_if: str = ""

    @property
    def bare(self) -> str:
        return f"apistash {self.arguments}"

    @property
    def posix(self) -> str:
        return self._spelled("", "")

    @property
    def anywhere(self) -> str:
        """For a client with one command for every system.

        Windows PowerShell has no || or &&. It reads <# ... #> as a comment, where a POSIX shell
        reads `# <#` and `#>` as commands that print nothing.
        """
        return self._spelled(" `# <#`", " `#>` ")

    def _spelled(self, start: str, end: str) -> str:
        guard = f"test -e {self.skip_if}{start} && exit 0{end}; " if self.skip_if else ""
        otherwise = f"echo '{json.dumps(self.if_missing)}'" if self.if_missing else "true"
        # Cursor appends a here-document, which the parentheses hand to the first command.
        return f"{guard}({self.bare}{start} || {_INSTALLED} {self.arguments} || {otherwise}{end})"


def is_ours(command: object) -> bool:
    return isinstance(command, str) and bool(_OURS.match(command))
