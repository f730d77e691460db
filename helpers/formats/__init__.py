"""Files to arrays, paths and labels: one module a format. Nothing here imports torch."""
