"""What a laptop's hook is sent: a list of all that its key is served, and then each item."""
