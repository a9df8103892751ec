"""Proposals: making and revising one, deciding on it, and trying it on some callers."""
