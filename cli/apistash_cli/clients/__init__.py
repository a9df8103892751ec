"""One adapter for each coding client. The hook loads them, so they use no other library."""
