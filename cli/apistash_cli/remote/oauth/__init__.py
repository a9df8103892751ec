"""The login by browser. What the hook imports of it uses the standard library alone."""
