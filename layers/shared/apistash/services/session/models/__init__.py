"""The arguments and results of a session's calls."""
