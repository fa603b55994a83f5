from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from signoff.db.migrating import prepare_database
from signoff.errors import Invalid
from signoff.management.base import SignoffCommand
from signoff.process.loading import loading


class Command(SignoffCommand):
    help = "Run turns in a cluster. Needs DATABASE_URL and REDIS_URL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--concurrency",
            type=int,
            default=settings.WORKER_CAPACITY,
            metavar="N",
            help="How many sessions to run at once. By default %(default)s.",
        )

    def handle(self, *args: Any, concurrency: int, **options: Any) -> None:
        if concurrency < 1:
            raise Invalid("invalid_concurrency", "--concurrency must be at least 1.")
        if not settings.REDIS_URL:
            raise Invalid(
                "no_redis",
                "A worker needs DATABASE_URL and REDIS_URL. Without Redis, `signoff serve` runs "
                "turns itself.",
            )
        with loading():
            from signoff.worker import work

        settings.WORKER_CAPACITY = concurrency
        prepare_database()
        greeting = f"The worker is ready to run {concurrency} sessions at once."
        work(on_ready=lambda: self.announce(greeting))
