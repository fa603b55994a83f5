"""Stored messages to the outside, sent at least once. An app brings the table and the sending."""
