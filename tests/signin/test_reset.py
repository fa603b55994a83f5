import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from signoff.accounts.links import set_password
from signoff.accounts.members import add_member
from signoff.accounts.models import OneTimeLink, User
from signoff.errors import Problem
from signoff.signin.models import Letter
from signoff.signin.postman import Postman
from tests.audit.reading import Tail
from tests.notifications.conftest import running
from tests.rig.waiting import wait_for
from tests.signin.people import PASSWORD, sign_in, trusted_browser, who, words

NEW = {"password": "another long phrase"}


@pytest.fixture
def ada(cast):
    member = add_member("ada", "acme", email="ada@acme.test")
    set_password(member.user, PASSWORD)
    return member


@pytest.fixture
def mailed(kernel, mailbox):
    """Send what waits, and return each new mail's receiver and link."""

    def send():
        with running(kernel, Postman):
            wait_for(lambda: not Letter.objects.filter(status="pending").exists())
        mails, mailbox.mails = mailbox.mails, []
        return {m["To"]: re.search(r"\S+token=\S+", m.get_content())[0] for m in mails}

    return send


def ask(name, **options):
    return Client().post("/accounts/reset", {"name": name}, follow=True, **options)


@pytest.mark.both_databases
def test_a_mailed_link_sets_the_password_and_ends_other_sign_ins(ada, mailed, client):
    elsewhere, tail = sign_in("ada"), Tail(ada.team)
    ask(" ADA@acme.test", headers={"Host": "localhost:1"})
    link = mailed()["ada@acme.test"]
    assert link.startswith("https://signoff.test/accounts/password/set?token=")
    assert OneTimeLink.objects.get().expires_at <= timezone.now() + timedelta(hours=1)
    assert who(elsewhere) == "ada"

    client.post(link, NEW)
    assert (who(client), who(elsewhere), who(sign_in("ada"))) == ("ada", "", "")
    assert Client().post(link, NEW).status_code == 410
    assert tail.summaries()[:2] == [
        "Someone asked to reset ada's password",
        "ada set their password",
    ]


def test_the_page_reveals_no_account_and_only_some_get_a_mail(ada, cast, mailed):
    add_member("passwordless", "acme", email="none@acme.test")
    for name, fields in [("owner", {"is_active": False}), ("admin", {"email_confirmed": False})]:
        set_password(add_member(name, "acme", email=f"{name}@acme.test").user, PASSWORD)
        User.objects.filter(username=name).update(**fields)
    answers = [ask(name) for name in ("ada", "nobody", "passwordless", "owner", "admin")]
    assert len({(answer.status_code, answer.text) for answer in answers}) == 1
    assert list(mailed()) == ["ada@acme.test"]

    for name in ("ada", "nobody"):
        told = ["Too many requests for a mail" in words(ask(name)) for _ in range(3)]
        assert told == [False, False, True]


def test_a_changed_address_counts_only_once_it_is_confirmed(ada, cast, api, mailed, signed_in):
    ask("ada")
    old_link = mailed()["ada@acme.test"]
    ask("ada")
    assert api(ada).patch("/api/v1/me", {"email": "new@acme.test"}).status_code == 200
    ask("ada")
    assert mailed() == {}
    assert Client().get(old_link).status_code == 410

    assert sign_in("ada").post("/accounts/security/email").url.startswith("/accounts/again")
    browser = trusted_browser(ada.user)
    browser.post("/accounts/security/email")
    link = mailed()["new@acme.test"]
    assert signed_in(cast.owner).post(link).status_code == 410
    api(ada).patch("/api/v1/me", {"email": "third@acme.test"})
    assert browser.post(link).status_code == 410
    api(ada).patch("/api/v1/me", {"email": "new@acme.test"})
    assert "Confirm your address" in words(browser.get(link))
    assert "a link goes to new@acme.test" in words(browser.post(link, follow=True))
    ask("new@acme.test")
    assert list(mailed()) == ["new@acme.test"]


def test_without_mail_the_page_names_the_operator_s_way(ada, client, capsys):
    assert 'href="/accounts/reset"' in client.get("/accounts/login").text
    assert "signoff reset password USER" in words(ask("ada"))
    assert not Letter.objects.exists()
    call_command("reset", "password", "ada")
    client.post(capsys.readouterr().out.split()[-1], NEW)
    assert who(sign_in("ada", NEW["password"])) == "ada"


def test_a_service_account_gets_no_link(database):
    User.objects.create(username="ci.service", password="!")
    with pytest.raises(Problem, match="service account"):
        call_command("reset", "password", "ci.service")


def test_the_password_form_is_in_sentence_case(ada):
    assert "New password again" in words(sign_in("ada").get("/accounts/password"))
