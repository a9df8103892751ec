"""What is stored. See docs/storage.md."""
