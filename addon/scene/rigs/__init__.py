"""Armatures as a character's body: binding, measuring, baking, and the mannequin."""
