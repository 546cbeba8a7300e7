"""The slides for a director."""
