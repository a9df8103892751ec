"""What is particular to `push`: which space and which item each file goes to."""
