"""What the admin operations share: the session, the audit log, and reports of what breaks."""
