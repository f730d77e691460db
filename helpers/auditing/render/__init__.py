"""A result as text, JSON or HTML. Nothing here checks anything."""
