"""Turns a definition into a form, and a form back into a definition."""
