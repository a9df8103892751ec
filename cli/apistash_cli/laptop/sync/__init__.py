"""Keeps the synced copy and a client's files up to date. See docs/delivery.md."""
