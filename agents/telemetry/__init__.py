"""Metrics, spans and log lines, all derived from what has been committed."""
