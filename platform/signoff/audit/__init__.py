"""The audit trail: one append-only, hash-chained list of entries for each team."""
