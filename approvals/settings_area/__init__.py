"""What the settings pages and API do for rules, budgets and pauses beyond editing them."""
