"""Each step replaces a key file whole, and the file says which step is next.

So a rotation that is cut short leaves a site that works, and is finished by running it again.
"""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib.sessions.models import Session as SignIn
from django.db import transaction

from signoff.accounts.models import Team
from signoff.audit import trail
from signoff.audit.signing import public_key
from signoff.audit.summaries import Wording
from signoff.backup.installation import CHECK_SETTINGS, describe_database
from signoff.db.batches import batch
from signoff.db.migrating import migration_lock
from signoff.errors import Conflict, Invalid
from signoff.keys import (
    AUDIT,
    ENCRYPTION,
    SIGNING,
    key_path,
    new_key,
    read_keys,
    replace_keys,
)
from signoff.rotation.reencrypting import Tally, reencrypt

# Longer than a transaction that has encrypted with an old key may take to commit.
SETTLING_SECONDS = 60
_BATCH = 200
WORDINGS: Mapping[str, Wording] = {
    "site.key_rotated": Wording("{who} rotated the site's {key} key"),
}


def rotate_signing_key() -> None:
    with _keys_in_hand(SIGNING) as keys:
        if len(keys) == 1:
            _sign_everyone_out()  # While the sign-ins can still be read, to tell their sockets.
        with _replacing(SIGNING, keys):
            _record(SIGNING)


def rotate_audit_key() -> tuple[str, str]:
    """Return the old and the new public key. Nothing needs the old private one again."""
    with _keys_in_hand(AUDIT) as keys:
        public_key()  # A damaged key is better found before it is replaced.
        with _replacing(AUDIT, keys) as (new, old, *_):
            _record(AUDIT, old_public_key=public_key(old), new_public_key=public_key(new))
    return public_key(old), public_key(new)


def rotate_encryption_key() -> Tally:
    """The old keys stay: a process may be about to store what it has encrypted with one."""
    with _keys_in_hand(ENCRYPTION) as keys:
        _require_ciphers(keys)
        keys = (new_key(ENCRYPTION), *keys)
        replace_keys(settings.DATA_DIR, ENCRYPTION, keys)
        _record(ENCRYPTION)
        return _reencrypt(keys)


def retire_encryption_keys() -> int:
    """Drop all but the current key, once nothing has needed them for a while. Return how many."""
    with _keys_in_hand(ENCRYPTION) as keys:
        _require_ciphers(keys)
        if len(keys) > 1:
            _require_team()
            # Before the pass: what is committed while it runs may lie behind it.
            settles_at = key_path(settings.DATA_DIR, ENCRYPTION).stat().st_mtime + SETTLING_SECONDS
            if (seconds := settles_at - time.time()) > 0:
                raise _too_soon("A process may still be storing a secret under", seconds)
            if _reencrypt(keys).changed:
                raise _too_soon("Some secrets have only now been moved from", SETTLING_SECONDS)
            replace_keys(settings.DATA_DIR, ENCRYPTION, keys[:1])
        return len(keys) - 1


@contextmanager
def _keys_in_hand(name: str) -> Iterator[tuple[str, ...]]:
    if not (path := key_path(settings.DATA_DIR, name)).exists():
        detail = f"{path} does not exist. It is made on first use. Check SIGNOFF_DATA_DIR."
        raise Invalid("no_key", detail)
    with migration_lock():  # Of two rotations at once, one would drop the other's key.
        try:
            keys = read_keys(settings.DATA_DIR, name)
        except UnicodeError:
            raise _damaged(name) from None
        yield keys


@contextmanager
def _replacing(name: str, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The old key stays on the second line, unused, until the rotation has been recorded."""
    if len(keys) == 1:
        keys = (new_key(name), *keys)
        replace_keys(settings.DATA_DIR, name, keys)
    yield keys
    replace_keys(settings.DATA_DIR, name, keys[:1])


def _reencrypt(keys: tuple[str, ...]) -> Tally:
    """The file's time is that of the last secret that was found under an old key."""
    tally = reencrypt(keys)
    if tally.changed:
        key_path(settings.DATA_DIR, ENCRYPTION).touch()
    return tally


def _require_team() -> None:
    """Other commands make a blank database when DATABASE_URL is forgotten. It needs no key."""
    if not Team.objects.exists():
        raise Invalid(
            "no_team",
            f"No key was deleted: {describe_database()} has no team, so the secrets that need "
            f"the old keys may be in another. {CHECK_SETTINGS}",
        )


def _require_ciphers(keys: tuple[str, ...]) -> None:
    try:
        for key in keys:
            Fernet(key)
    except ValueError:
        raise _damaged(ENCRYPTION) from None


def _damaged(name: str) -> Invalid:
    path = key_path(settings.DATA_DIR, name)
    return Invalid("key_damaged", f"{path} is damaged. Restore it from a backup.")


def _sign_everyone_out() -> None:
    ids = list(SignIn.objects.values_list("pk", flat=True))
    for start in range(0, len(ids), _BATCH):
        with batch():
            SignIn.objects.filter(pk__in=ids[start : start + _BATCH]).delete()


@transaction.atomic
def _record(name: str, **facts: Any) -> None:
    for team_id in Team.objects.order_by("id").values_list("id", flat=True):
        trail.record(team_id, "site.key_rotated", {"key": name, **facts})


def _too_soon(cause: str, seconds: float) -> Conflict:
    detail = f"{cause} an old key. Run this again in {math.ceil(seconds)} seconds."
    return Conflict("too_soon", detail)
