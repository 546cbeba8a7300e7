"""The tables by which a family shows its own workings."""
