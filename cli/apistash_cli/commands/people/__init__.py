"""The commands for teams, members, Connections and sign-in."""
