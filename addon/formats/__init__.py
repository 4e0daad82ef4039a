"""All that is stored, with its migrations."""
