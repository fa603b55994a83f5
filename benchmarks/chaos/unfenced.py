"""``signoff`` without its fence, to show that the checker notices. Signoff has no such switch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import django


@contextmanager
def without_fence() -> Iterator[None]:
    """Whoever once held a lease passes for its present holder."""
    from agents.kernel.lease import Lease
    from agents.models import Runner

    name = "_check_fence" if hasattr(Lease, "_check_fence") else "_transact"
    fenced = getattr(Lease, name)

    def unfenced(lease: Lease, *arguments: object) -> object:
        lease.number = Runner.objects.get(id=lease.runner_id).lease
        return fenced(lease, *arguments)

    with patch.object(Lease, name, unfenced):
        yield


if __name__ == "__main__":
    from signoff.cli import main

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "signoff.settings")
    django.setup()
    with without_fence():
        main()
