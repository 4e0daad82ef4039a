"""What is written for people and other programs, and never read back."""
