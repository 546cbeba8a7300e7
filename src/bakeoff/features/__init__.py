"""From typed columns to what a model sees. All of it is stored in the model."""
