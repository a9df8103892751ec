"""Brings a person's role, Rules, Agents, Skills and Prompts to the clients on their machine."""
