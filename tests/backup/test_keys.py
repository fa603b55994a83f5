"""Rotating each key: what goes on working, what stops, and what an interruption leaves."""

import io
import os
import stat

import pytest
from cryptography.fernet import Fernet
from django.contrib.sessions.models import Session
from django.core import signing
from django.core.management import call_command
from django.db.models import TextField, Value

from agents.models import LanguageModel
from signoff import settings as real_settings
from signoff.audit.signing import public_key
from signoff.errors import Conflict, Invalid
from signoff.keys import AUDIT, ENCRYPTION, SIGNING, key_path, read_keys
from signoff.rotation import actions, reencrypting
from signoff.secrets import decrypt, encrypt
from tests.audit.reading import Tail, export
from tests.rig.world import add_default_team
from tests.scripted import call, say
from tests.signin.people import add_app, code_for, enter_code, sign_in, trusted_browser, who


def run(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=output)
    return output.getvalue()


def let_a_minute_pass(data_dir):
    path = key_path(data_dir, ENCRYPTION)
    os.utime(path, (0, path.stat().st_mtime - actions.SETTLING_SECONDS))


def store_as_it_is(stored):
    LanguageModel.objects.update(api_key=Value(stored, TextField()))


def killed(*args, **kwargs):
    raise KeyboardInterrupt


@pytest.fixture
def secret(cast):
    add_default_team()
    LanguageModel.objects.update(api_key="sk-first")
    return lambda: LanguageModel.objects.get().api_key


@pytest.mark.both_databases
def test_secrets_and_second_factors_outlive_the_old_encryption_key(cast, secret, data_dir):
    app, codes = add_app(trusted_browser(cast.owner.user))
    half_way = trusted_browser(cast.teammate.user)
    half_way.get("/accounts/security/app")
    (old,), tail = read_keys(data_dir, ENCRYPTION), Tail(cast.team)

    assert "encrypted again: 3." in run("key", "rotate", "encryption")
    assert tail.summaries() == ["The operator rotated the site's encryption key"]
    with pytest.raises(Conflict, match=r"again in \d+ seconds"):
        run("key", "retire", "encryption")
    let_a_minute_pass(data_dir)
    assert run("key", "retire", "encryption") == "Old keys deleted: 1.\n"

    path = key_path(data_dir, ENCRYPTION)
    assert old not in path.read_text()
    assert (os.listdir(path.parent), stat.S_IMODE(path.stat().st_mode)) == ([path.name], 0o600)
    assert secret() == "sk-first"
    for code in (code_for(app), codes[0]):
        enter_code(browser := sign_in("owner"), code)
        assert who(browser) == "owner"
    assert half_way.get("/accounts/security/app").status_code == 200


def test_a_key_is_not_retired_while_secrets_still_turn_up_under_it(secret, data_dir):
    late = encrypt("sk-late")
    run("key", "rotate", "encryption")
    store_as_it_is(late)
    let_a_minute_pass(data_dir)

    for cause in ("only now been moved", "may still be storing"):
        with pytest.raises(Conflict, match=cause):
            run("key", "retire", "encryption")
    let_a_minute_pass(data_dir)
    run("key", "retire", "encryption")

    assert (secret(), len(read_keys(data_dir, ENCRYPTION))) == ("sk-late", 1)


def test_a_secret_that_is_saved_during_a_rotation_is_not_overwritten(secret, monkeypatch):
    renewed = reencrypting._Reencrypter.renewed

    def after_a_save(self, stored):
        LanguageModel.objects.update(api_key="sk-second")
        return renewed(self, stored)

    monkeypatch.setattr(reencrypting._Reencrypter, "renewed", after_a_save)
    run("key", "rotate", "encryption")

    assert secret() == "sk-second"


def test_an_interrupted_rotation_loses_no_secret(secret, data_dir, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(actions, "reencrypt", killed)
        run("key", "rotate", "encryption")
    assert secret() == "sk-first"

    run("key", "rotate", "encryption")
    let_a_minute_pass(data_dir)

    assert run("key", "retire", "encryption") == "Old keys deleted: 2.\n"
    assert secret() == "sk-first"


def test_a_secret_that_no_key_reads_is_reported_and_kept(secret, data_dir):
    lost = Fernet.generate_key()
    store_as_it_is(Fernet(lost).encrypt(b"sk-lost").decode())

    assert "no key reads, left as they are: 1." in run("key", "rotate", "encryption")

    key_path(data_dir, ENCRYPTION).write_bytes(lost)
    assert secret() == "sk-lost"


def test_a_key_file_that_is_away_is_neither_made_anew_nor_rotated(database, data_dir):
    stored = encrypt("sk-first")
    key_path(data_dir, ENCRYPTION).unlink()

    assert decrypt(stored) == "sk-first"
    with pytest.raises(Invalid, match=r"encryption\.key does not exist"):
        run("key", "rotate", "encryption")


def test_no_key_is_touched_when_database_url_is_forgotten(move_to):
    target = move_to()
    encrypt("Makes a key.")

    with pytest.raises(Invalid, match=r"nothing to rotate: .* Check SIGNOFF_DATA_DIR and DATABASE"):
        run("key", "rotate", "encryption")

    assert (os.listdir(target), len(read_keys(target, ENCRYPTION))) == (["keys"], 1)


def test_no_key_is_retired_on_the_word_of_a_blank_database(database, data_dir):
    stored = encrypt("sk-elsewhere")
    actions.rotate_encryption_key()
    let_a_minute_pass(data_dir)

    with pytest.raises(Invalid, match="has no team"):
        actions.retire_encryption_keys()

    assert decrypt(stored) == "sk-elsewhere"


@pytest.mark.parametrize("content", [b"half a key", "key".encode("utf-16")])
def test_a_damaged_key_file_is_named_and_kept(database, data_dir, content):
    encrypt("Makes a key.")
    (path := key_path(data_dir, ENCRYPTION)).write_bytes(content)

    with pytest.raises(Invalid, match=r"encryption\.key is damaged"):
        actions.rotate_encryption_key()

    assert path.read_bytes() == content


def test_old_exports_and_receipts_verify_after_the_audit_key_is_rotated(world, tmp_path, data_dir):
    world.server.script(call("lookup"), say("Done."))
    (chat := world.chat()).ask()
    receipt = f"calls/{chat.list('calls')[0]['id']}/receipt"
    before, old, (private,) = world.get(receipt), public_key(), read_keys(data_dir, AUDIT)
    (earlier := tmp_path / "earlier").write_text(export(world.cast.team))
    tail = Tail(world.cast.team)

    said, new = run("key", "rotate", "audit"), public_key()

    (later := tmp_path / "later").write_text(export(world.cast.team))
    assert said.index(new) < said.index(old)
    assert private not in key_path(data_dir, AUDIT).read_text()
    assert [entry["content"] for entry in tail.new()] == [
        {"key": "audit", "old_public_key": old, "new_public_key": new}
    ]
    assert world.get(receipt) == before
    assert "Intact" in run("audit", "verify", earlier, "--key", old)
    assert "continues" in run("audit", "verify", later, "--key", new, "--earlier", earlier)
    with pytest.raises(Invalid, match="If the site's key was rotated"):
        run("audit", "verify", later, "--earlier", earlier)


def test_an_interrupted_rotation_of_the_audit_key_is_finished_and_recorded(cast, monkeypatch):
    old, tail = public_key(), Tail(cast.team)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(actions, "_record", killed)
        run("key", "rotate", "audit")
    new = public_key()

    assert actions.rotate_audit_key() == (old, new)
    assert [entry["content"]["old_public_key"] for entry in tail.new()] == [old]


def test_a_new_signing_key_holds_at_once_and_spares_tokens(
    cast, api, signed_in, settings, data_dir, monkeypatch
):
    monkeypatch.setattr(real_settings, "DATA_DIR", data_dir)
    settings.SECRET_KEY = real_settings.SECRET_KEY
    browser, program, signed = signed_in(cast.owner), api(cast.owner), signing.dumps("link")
    assert (who(browser), signing.loads(signed)) == ("owner", "link")

    run("key", "rotate", "signing")

    assert not Session.objects.exists()
    assert len(read_keys(data_dir, SIGNING)) == 1
    with pytest.raises(signing.BadSignature):
        signing.loads(signed)
    assert browser.get("/").status_code == 302
    assert who(signed_in(cast.owner)) == "owner"
    assert program.get("/api/v1/sessions").status_code == 200
