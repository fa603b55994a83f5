"""Secrets at rest. Their key is a file of its own, so a copy of the database reveals none."""

from collections.abc import Iterator
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db.models import Model

from signoff.db.fields import CleanTextField
from signoff.errors import Unavailable
from signoff.keys import ENCRYPTION, read_keys


class EncryptedTextField(CleanTextField):
    """Plain text in Python. Equal secrets are stored differently, so a filter finds only ""."""

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        if not isinstance(value, str) or not value:
            return super().get_db_prep_save(value, connection)
        return encrypt(self.get_prep_value(value))

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | None:
        return decrypt(value) if value else value


def encrypted_columns() -> Iterator[tuple[type[Model], str]]:
    for model in apps.get_models():
        for field in model._meta.fields:
            if isinstance(field, EncryptedTextField):
                yield model, field.name


def encrypt(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypt(stored: str) -> str:
    try:
        return _cipher().decrypt(stored).decode()
    except InvalidToken:
        raise Unavailable(
            "secret_unreadable",
            "A stored secret cannot be decrypted. The operator must restore "
            "keys/encryption.key in the data directory, and share it among all machines.",
        ) from None


def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in read_keys(settings.DATA_DIR, ENCRYPTION)])
