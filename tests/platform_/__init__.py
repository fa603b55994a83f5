"""Tests of platform/signoff. The underscore keeps the standard library's module in sight."""
