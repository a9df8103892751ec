"""From an edited file to a proposal that holds only what the person changed."""
