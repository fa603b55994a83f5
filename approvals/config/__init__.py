"""The team file's sections for rules, profiles, budgets and pauses."""
