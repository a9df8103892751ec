"""The commands that store, review and export content."""
