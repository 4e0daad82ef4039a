"""What the tests share: levels built from numbers, drivers, and an independent judge."""
