"""The commands that sign in and connect a person's own machine."""
