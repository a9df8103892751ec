"""The management tools: one mechanism, declared for each type of content."""
