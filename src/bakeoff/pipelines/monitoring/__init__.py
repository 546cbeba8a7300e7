"""Watch scored batches for drift, and compare them with their outcomes."""
