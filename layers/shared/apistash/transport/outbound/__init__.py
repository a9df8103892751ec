"""Requests to other hosts, for Custom Tools, sign-in and webhooks."""
