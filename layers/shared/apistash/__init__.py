"""The layer that every apistash function shares."""

from typing import Any

__version__ = "0.3.0"

Json = dict[str, Any]
