"""What a client runs when a session starts. It uses the standard library alone."""
