"""Serves the apistash command to laptops, at this server's version."""
