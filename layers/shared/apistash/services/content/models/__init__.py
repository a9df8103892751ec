"""The requests and results of the operations and tools that manage content."""
