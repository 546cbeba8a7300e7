"""Turn a batch into a list of actions with the live model."""
