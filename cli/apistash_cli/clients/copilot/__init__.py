"""Copilot's adapter, for its CLI and for VS Code."""
