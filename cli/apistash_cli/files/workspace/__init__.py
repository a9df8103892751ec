"""The workspace file: reading it, and making an account match it."""
