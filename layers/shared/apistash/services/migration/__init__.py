"""Makes the records of earlier formats whole, once. See docs/storage.md."""
