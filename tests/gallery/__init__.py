"""A team in the middle of its day, and a walk through every page: for screenshots and for axe."""
