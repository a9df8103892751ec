"""Content from somebody else's git repository: fetching it, pinning it, and following it."""
