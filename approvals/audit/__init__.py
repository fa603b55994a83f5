"""What the audit trail keeps of calls and requests, and the receipts that are read from it."""
