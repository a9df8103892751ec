"""OpenCode's adapter."""
