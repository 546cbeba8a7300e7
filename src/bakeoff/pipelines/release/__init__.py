"""The model that would ship, and what would become of it."""
