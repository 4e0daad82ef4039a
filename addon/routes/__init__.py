"""Routes and traces as files, and the expectations that a route holds."""
