"""Webhooks: their settings, and sending what the audit log records. See docs/webhooks.md."""
