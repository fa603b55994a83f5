from typing import Any

from django.core.management.commands import migrate

from signoff.db.migrating import migration_lock


class Command(migrate.Command):
    """Django's command, under the lock that a starting process takes."""

    help = "Create or migrate the database. The commands that need it do so by themselves."

    def execute(self, *args: Any, **options: Any) -> Any:
        with migration_lock():
            return super().execute(*args, **options)
