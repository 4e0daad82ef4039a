"""A take as glTF or FBX: what the character shows is recorded, and made again from plain keys."""
