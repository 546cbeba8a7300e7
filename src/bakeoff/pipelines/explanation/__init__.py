"""What the finalists rely on, and how the champion fares by group."""
