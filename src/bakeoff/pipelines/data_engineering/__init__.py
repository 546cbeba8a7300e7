"""Read, type, split and audit a client's table."""
