import errno
import socket
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from signoff.accounts.links import create_setup_link
from signoff.db.migrating import prepare_database
from signoff.errors import Invalid, Unavailable
from signoff.management.base import SignoffCommand, not_empty
from signoff.process.loading import loading

BACKLOG = 1024


class Command(SignoffCommand):
    help = "Serve the site. Run turns too, unless REDIS_URL is set."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host",
            type=not_empty,
            default="127.0.0.1",
            help="By default 127.0.0.1. To be reached under another name, set SIGNOFF_PUBLIC_URL.",
        )
        parser.add_argument(
            "--port", type=int, default=8000, help="By default 8000. 0 picks a free one."
        )

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        # Importing Daphne installs Twisted's reactor, which no other command wants.
        with loading():
            from signoff.server import serve

        with _listen(host, port) as listener:
            prepare_database()
            url = settings.PUBLIC_URL or _local_url(listener)
            greeting = f"Signoff is ready at {url}"
            if link := create_setup_link(url):
                greeting += "\n\nOpen this link to create the first admin. It works once:"
                greeting += f"\n\n    {link}\n\n"
            connection.close()
            serve(listener, on_ready=lambda: self.announce(greeting))


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise Invalid("invalid_port", f"--port must be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            detail = f"Port {port} is in use. Stop what listens there, or choose another --port."
        else:
            detail = f"Cannot listen on {host}, port {port}: {error.strerror}."
        raise Unavailable("cannot_listen", detail) from None


def _local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
