"""`apistash pull`: writes what was changed on the server into the files that it came from."""
