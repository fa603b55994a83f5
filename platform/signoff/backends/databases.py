"""Django's settings for each of the two databases."""

from pathlib import Path
from typing import Any

import environ

WAIT_SECONDS = 10
WEB_CONNECTIONS = 12


def sqlite_settings(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "signoff.backends.sqlite",
        "NAME": str(path),
        "OPTIONS": {
            # FULL, because what was acknowledged must outlive a power cut.
            # What is deleted is overwritten. Builds of SQLite differ in whether they do so unasked.
            "init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
            "PRAGMA secure_delete = ON",
            # A deferred transaction that reads and then writes fails at once instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": WAIT_SECONDS,
        },
    }


def postgresql_settings(url: str, *, lease_seconds: float, threads: int) -> dict[str, Any]:
    database: dict[str, Any] = environ.Env.db_url_config(url)
    given = database.get("OPTIONS", {})
    # A paused process loses its locks before those who wait for them give up, and both happen
    # before its lease runs out.
    timeouts = (
        f"-c idle_in_transaction_session_timeout={round(lease_seconds * 600)} "
        f"-c lock_timeout={round(lease_seconds * 800)}"
    )
    options = {
        "application_name": "signoff",
        "connect_timeout": WAIT_SECONDS,
        **given,
        "options": f"{timeouts} {given.get('options', '')}".strip(),
        "pool": {
            "min_size": 2,
            "max_size": threads + WEB_CONNECTIONS,
            "timeout": WAIT_SECONDS,
            # The pause between attempts doubles until then, and would long outlast an outage.
            "reconnect_timeout": WAIT_SECONDS,
        },
    }
    return {**database, "ENGINE": "signoff.backends.postgresql", "OPTIONS": options}
