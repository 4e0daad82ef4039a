"""All that is stored, with its migrations. A file holds names or fixed numbers, never positions."""
