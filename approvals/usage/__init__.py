"""Reports of what models have cost, and of how long approvals have waited."""
