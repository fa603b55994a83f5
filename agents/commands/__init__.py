"""What a person can type besides a message: ``/command``, ``/skill``, ``!line`` and ``@path``."""
