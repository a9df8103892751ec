"""Cursor's adapter."""
