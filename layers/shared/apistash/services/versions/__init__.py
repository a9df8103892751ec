"""An item's versions, of any type: loading, saving, publishing, comparing and merging them."""
