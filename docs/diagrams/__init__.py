"""The lessons' diagrams. Each is a function that returns its axes."""
