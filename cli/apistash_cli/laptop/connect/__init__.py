"""Edits a client's own settings in place, and keeps everything else in them as it is."""
