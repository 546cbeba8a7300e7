"""Turn the economics into a policy, on out-of-fold probabilities."""
