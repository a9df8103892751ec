"""`apistash eval`: runs cases with two versions of an item, and compares how they went."""
