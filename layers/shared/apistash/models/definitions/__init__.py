"""What one version holds, for each type of content."""
