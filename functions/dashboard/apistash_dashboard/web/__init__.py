"""What every page shares: requests, forms, sessions and rendering."""
