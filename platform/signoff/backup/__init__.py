"""Backing up an installation and restoring it. docs/backup.md describes the format."""
