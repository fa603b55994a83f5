from django.core.management.base import BaseCommand


class SignoffCommand(BaseCommand):
    """A command for operators: quick to start, and without Django's options in its help."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def announce(self, text: str) -> None:
        """Print at once, even when the output goes to a file or a pipe."""
        self.stdout.write(text)
        self.stdout.flush()
