"""Finding content, and a person's own list of it. See docs/library.md."""
