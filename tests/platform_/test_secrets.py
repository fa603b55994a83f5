import logging
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.fernet import Fernet
from django.db import connection, models
from django.test.utils import isolate_apps

from signoff.accounts.tokens import create_token
from signoff.errors import Unavailable
from signoff.keys import ENCRYPTION, key_path, read_keys
from signoff.monitoring.logs import RedactingFormatter
from signoff.secrets import EncryptedTextField


@pytest.fixture
def vault(database):
    with isolate_apps("signoff"):

        class Vault(models.Model):
            secret = EncryptedTextField(blank=True)

            class Meta:
                app_label = "signoff"

    with connection.schema_editor() as editor:
        editor.create_model(Vault)
    return Vault.objects


def stored():
    with connection.cursor() as cursor:
        cursor.execute("SELECT secret FROM signoff_vault")
        return cursor.fetchone()[0]


@pytest.mark.both_databases
def test_a_secret_is_encrypted_however_it_is_written(vault):
    row = vault.create(secret="sk-first é")
    assert row.secret == vault.get().secret == "sk-first é"
    assert "sk-first" not in stored()

    vault.update(secret="sk-second")
    assert vault.get().secret == "sk-second"
    assert "sk-second" not in stored()

    row.secret = "sk-third"
    vault.bulk_update([row], ["secret"])
    assert vault.values_list("secret", flat=True).get() == "sk-third"
    assert "sk-third" not in stored()


def test_no_secret_stays_no_secret(vault):
    vault.create(secret="")
    assert stored() == vault.get(secret="").secret == ""


def test_old_secrets_stay_readable_only_while_their_key_is_kept(vault, data_dir):
    vault.create(secret="sk-old")
    path, new_key = key_path(data_dir, ENCRYPTION), Fernet.generate_key()
    path.write_bytes(new_key + b"\r\n" + path.read_bytes())
    assert vault.get().secret == "sk-old"

    path.write_bytes(new_key)
    with pytest.raises(Unavailable, match=r"encryption\.key"):
        vault.get()


def test_racing_starts_agree_on_one_private_key(data_dir):
    barrier = threading.Barrier(8)

    def start(_):
        barrier.wait(10)
        return read_keys(data_dir, ENCRYPTION)

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(start, range(8)))) == 1
    [path] = (data_dir / "keys").iterdir()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_the_log_hides_tokens_links_and_passwords(cast):
    token = create_token(cast.owner)
    message = f"{token} at /accounts/first-admin?token=a-B_1 and redis://:hunter2@cache:6379/0"
    line = RedactingFormatter().format(logging.makeLogRecord({"msg": message}))
    assert line.endswith(
        "signoff_[hidden] at /accounts/first-admin?token=[hidden] and redis://[hidden]@cache:6379/0"
    )
