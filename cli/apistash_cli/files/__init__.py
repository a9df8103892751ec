"""People's files on their way to the server, and back."""
