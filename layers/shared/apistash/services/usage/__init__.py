"""Counting what is used, and reading the counts. See docs/usage.md."""
