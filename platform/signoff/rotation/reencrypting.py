"""Bringing every stored secret under the current key, while others read and write them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.db.models import ExpressionWrapper, F, JSONField, QuerySet, TextField, Value

from signoff.db.batches import breather
from signoff.secrets import encrypted_columns

_BATCH = 100
# Where django-allauth keeps what it has the site encrypt.
_SECOND_FACTOR_SECRETS = ("secret", "seed")


@dataclass
class Tally:
    changed: int = 0
    unreadable: int = 0


class _Reencrypter:
    def __init__(self, keys: tuple[str, ...]) -> None:
        self._current, self._all = Fernet(keys[0]), MultiFernet([Fernet(key) for key in keys])
        self.tally = Tally()

    def renewed(self, stored: str) -> str:
        """The same text if it needs no change, or if none of the keys reads it."""
        try:
            self._current.extract_timestamp(stored)
        except (InvalidToken, ValueError):
            try:
                stored = self._all.rotate(stored).decode()
                self.tally.changed += 1
            except (InvalidToken, ValueError):
                self.tally.unreadable += 1
        return stored

    def renewed_second_factor(self, data: dict[str, Any]) -> dict[str, Any]:
        names = [name for name in _SECOND_FACTOR_SECRETS if name in data]
        return data | {name: self.renewed(data[name]) for name in names}


def reencrypt(keys: tuple[str, ...]) -> Tally:
    reencrypter = _Reencrypter(keys)
    for model, name in encrypted_columns():
        rows = model._base_manager.filter(**{f"{name}__gt": ""})
        _rewrite(rows, name, TextField(), reencrypter.renewed)
    _rewrite(Authenticator.objects.all(), "data", JSONField(), reencrypter.renewed_second_factor)
    return reencrypter.tally


def _rewrite(rows: QuerySet[Any], name: str, plain: Any, renew: Callable[[Any], Any]) -> None:
    """``plain`` is a field that reads and writes the column as it is stored.

    A row is changed only if it still holds what was read. Otherwise someone has saved it since.
    """
    rest = rows = rows.annotate(stored=ExpressionWrapper(F(name), plain)).order_by("pk")
    while page := list(rest.values_list("pk", "stored")[:_BATCH]):
        rest = rows.filter(pk__gt=page[-1][0])
        with breather():
            for pk, stored in page:
                if (renewed := renew(stored)) != stored:
                    rows.filter(pk=pk, stored=stored).update(**{name: Value(renewed, plain)})
