"""Requests that Signoff makes to other systems, and which addresses they may go to."""
