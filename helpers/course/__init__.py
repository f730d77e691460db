"""What runs the course: exercise checks and lesson copies. No library module imports this."""
