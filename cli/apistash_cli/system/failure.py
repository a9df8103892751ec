"""How a command fails."""


class Failure(Exception):
    """Ends the command with this message on standard error, and no traceback."""
