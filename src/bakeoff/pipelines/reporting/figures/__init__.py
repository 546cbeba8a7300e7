"""Figures, each drawn from one tidy table."""
