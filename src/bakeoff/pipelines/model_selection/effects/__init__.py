"""Choosing how to estimate each row's effect, where the table is from an experiment."""
