"""Who authorised one call, and what became of it."""
