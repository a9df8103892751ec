"""What a coding agent's session reads: its role, Rules, Skills, Prompts and the sync."""
