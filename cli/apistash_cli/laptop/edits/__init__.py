"""Finds what a person changed in synced files, for `apistash propose`."""
