"""Text formats: YAML, JSON with comments, front matter, globs and merging."""
