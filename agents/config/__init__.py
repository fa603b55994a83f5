"""The sections of the team file that this app declares: models, tools and agents."""
