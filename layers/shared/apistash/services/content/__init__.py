"""Saving, publishing, comparing and deleting content of every type."""
