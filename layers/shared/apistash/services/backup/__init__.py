"""Reading a deployment out, and writing it back. See docs/operations.md."""
