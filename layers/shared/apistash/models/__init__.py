"""Validation models: arguments, results, content and stored records."""

# An item's name. It is here because the hook needs it too, and cannot wait for pydantic to load.
NAME = r"[a-z0-9][a-z0-9._-]{0,127}"
