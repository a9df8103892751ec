"""The number of the format in which records and backups are written. See docs/storage.md."""

# Data of this format and of every earlier one is read. A later one is refused, and never misread.
FORMAT = 3
