"""The commands that run, inspect and back up a deployment."""
