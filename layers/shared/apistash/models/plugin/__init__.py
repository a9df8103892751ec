"""The format of a plugin's folder. It uses only the standard library, as the hook reads it too."""
