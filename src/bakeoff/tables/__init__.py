"""Reading and typing a table: one path for training, scoring and monitoring."""
