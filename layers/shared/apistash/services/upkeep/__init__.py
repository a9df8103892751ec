"""Work that no user waits for: sweeping up after deletions, and migrating. See docs/storage.md."""
