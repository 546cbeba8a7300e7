"""Money, and whom to act on."""
