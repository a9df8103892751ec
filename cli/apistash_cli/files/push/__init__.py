"""What `push` does with files once they are read."""
