"""The admin operations and the management tools that read and change content of every type."""
