"""A call as the usage function reads it from the log, and keeps it until it is added up."""

from apistash.models.base import Model

# An item's ID, its version, and a component's key. The key is "" for the item itself.
Load = tuple[str, int, str]


class Who(Model):
    account: str
    connection: str
    person: str
    teams: list[str] = []
    limit: int | None = None
    # The ID of the sign-in whose token it used. Empty for a key.
    sign_in: str = ""


class Use(Model):
    """One call. `at` is in seconds since 1970."""

    at: float
    caller: Who
    client: str = ""
    loads: list[Load] = []
    # Whether it was an answered /v1/sync, and the version of the command that sent it.
    is_sync: bool = False
    command: str = ""


class Logged(Model):
    """A use, with what tells its log line from every other."""

    stream: str
    id: str
    use: Use
    # Whether it counts towards its Connection's calls per minute.
    paced: bool = True
