"""A message that is sent again under the same key is stored only once."""
