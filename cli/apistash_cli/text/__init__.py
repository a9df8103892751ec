"""Text formats: YAML, JSON with comments, TOML, Markdown, front matter and globs."""
