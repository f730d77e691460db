"""A result as text, JSON, a table or HTML. Nothing here checks anything."""
