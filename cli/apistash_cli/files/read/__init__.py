"""Reads the agent, rule, skill and command files that people have."""
