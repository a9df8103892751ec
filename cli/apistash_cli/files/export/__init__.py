"""Stored content as files: in the native form, or in a client's."""
