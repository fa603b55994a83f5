"""A POST that is sent again under the same ``Idempotency-Key`` gets its first answer."""
