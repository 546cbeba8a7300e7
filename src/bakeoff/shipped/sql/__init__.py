"""A model as one SELECT, for a warehouse that runs no Python."""
