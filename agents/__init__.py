"""Agents, their sessions, and the kernel that runs their turns."""
