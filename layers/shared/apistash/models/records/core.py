"""The records of these modules under one name, as in `r.Account`.

A module is loaded when one of its names is first used. Defining a model is slow, and the start of
a task needs only the first three modules.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apistash.models.records.accounts import *  # noqa: F403
    from apistash.models.records.base import *  # noqa: F403
    from apistash.models.records.callers import *  # noqa: F403
    from apistash.models.records.heads import *  # noqa: F403
    from apistash.models.records.proposal import *  # noqa: F403
    from apistash.models.records.upkeep import *  # noqa: F403
    from apistash.models.records.versions import *  # noqa: F403
else:
    _MODULES = ("base", "callers", "heads", "accounts", "versions", "upkeep", "proposal")

    def __getattr__(name: str) -> object:
        if not name.startswith("_"):  # Python itself asks for such names on each import
            for module in _MODULES:
                if name in (defined := vars(import_module(f"{__package__}.{module}"))):
                    return globals().setdefault(name, defined[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
