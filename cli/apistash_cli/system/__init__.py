"""The machine that the command runs on: its disk, home folders, signals and terminal."""
