"""From a stored history to a prompt that fits the model."""
