"""``signoff`` without its fence, to show that the checker notices. Signoff has no such switch."""

import os
from contextlib import AbstractContextManager
from unittest.mock import patch

import django


def without_fence() -> AbstractContextManager[object]:
    """Whoever once held a lease may go on writing."""
    return patch("agents.kernel.lease.Lease._check_fence", lambda lease, change: None)


if __name__ == "__main__":
    from signoff.cli import main

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "signoff.settings")
    django.setup()
    with without_fence():
        main()
