"""The layer that every apistash function shares."""

__version__ = "0.3.0"
