"""The one place where models are fitted: tasks, the pool that runs them, and their cache."""
