from typing import Any

from django.core.management.commands import migrate

from signoff.db.migrating import migration_lock, refuse_newer_database


class Command(migrate.Command):
    """Django's command, under the lock that a starting process takes."""

    help = "Create or migrate the database. Other commands do so first."

    def execute(self, *args: Any, **options: Any) -> Any:
        with migration_lock():
            if not options["prune"]:  # Which forgets the migrations that this release lacks.
                refuse_newer_database()
            return super().execute(*args, **options)
