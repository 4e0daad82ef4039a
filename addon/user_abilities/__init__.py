"""Abilities from scripts and other add-ons. Their declarations and their code are not trusted."""
