"""What a client runs when a session or a subagent starts, or a Skill is used."""
