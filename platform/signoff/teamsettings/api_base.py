"""What changes to settings and to members have in common: versions, and dry runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from rest_framework.response import Response

from signoff.api.queries import Flag, Query
from signoff.api.views import ApiView

ADMINS = {403: "admins_only"}
VERSIONED = ADMINS | {412: "stale_version"}
IF_MATCH = {"If-Match": "The `version` that you read, or `*` for whatever is there."}


class DryRun(Query):
    dry_run = Flag(default=False, help_text="Give the same answer, and save nothing.")


class SettingsView(ApiView):
    @property
    def expected_version(self) -> str | None:
        # A proxy that compresses an answer marks its ETag as weak.
        tag = self.request.headers.get("If-Match", "").strip().removeprefix("W/")
        return tag.strip('"') or None

    @property
    def is_dry_run(self) -> bool:
        return bool(self.query["dry_run"])

    @contextmanager
    def unless_dry_run(self) -> Iterator[None]:
        """A dry run does all the work, so it cannot differ from the real one."""
        is_dry_run = self.is_dry_run
        with transaction.atomic():
            yield
            transaction.set_rollback(is_dry_run)


def versioned(shape: dict[str, Any], status: int = 200) -> Response:
    headers = {"ETag": f'"{shape["version"]}"', "Cache-Control": "no-store"}
    return Response(shape, status, headers=headers)
