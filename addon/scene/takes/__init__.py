"""The takes on a character: storing, editing, testing and recovering them."""
