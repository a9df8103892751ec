"""Accounts, teams, members, Connections and sign-ins."""
