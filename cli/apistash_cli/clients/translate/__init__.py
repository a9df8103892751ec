"""Writes an item as one client's files, by what the adapters declare. Pure."""
