import re
from datetime import datetime, timedelta
from urllib.parse import urlsplit

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction

from approvals.notifications.doctor import check_email
from approvals.notifications.models import Delivery
from approvals.notifications.outbox import warn_admins
from signoff.accounts.access import TEAM_KEY
from signoff.accounts.links import set_password
from signoff.accounts.members import add_member
from signoff.environment import Environment
from signoff.mail.config import read_mail_server
from tests.notifications.conftest import SENDER, SITE, drain, log, make_due, person, running
from tests.notifications.receivers import Mailbox
from tests.rig.waiting import wait_for
from tests.scripted import call, say

TWO_FROM_FINANCE = {
    "name": "two",
    "tool": "refund",
    "effect": "ask",
    "approvers": {"group": "finance", "count": 2, "exclude_requester": True},
}


def ask_for_refund(world, **arguments):
    world.server.script(call("refund", {"amount": 250, **arguments}))
    chat = world.chat()
    chat.send()
    return chat, chat.pending()[0]


def test_those_who_may_decide_get_a_link_that_leads_through_sign_in_and_decides_nothing(
    world, mailbox, signed_in
):
    add_member("bob", "globex")  # The team in which he lands after signing in.
    ada, bob, cy, di = (person(name, groups=["finance"]) for name in ("ada", "bob", "cy", "di"))
    (
        person("owner", groups=["finance"]),
        person("admin"),
        add_member("mute", "acme", groups=["finance"]),
    )
    world.request("PATCH", "notifications/email", {"include_arguments": True}, ada)
    world.request("PATCH", "notifications/email", {"send_email": False}, cy)
    world.request("PATCH", "me", {"time_zone": "Asia/Tokyo"}, ada)
    world.configure(rules=[TWO_FROM_FINANCE])
    _, approval = ask_for_refund(world, to="é\u202e\r\nBcc: eve@acme.test")
    world.decide(approval, member=di)

    drain(world.kernel)

    assert sorted(log()) == [
        ("ada", "approval.requested", "sent"),
        ("bob", "approval.requested", "sent"),
        ("di", "approval.requested", "dropped"),
    ]
    to_ada, to_bob = sorted(mailbox.mails, key=lambda mail: mail["To"])
    assert (to_bob["From"], to_bob["Subject"]) == (SENDER, "Approval needed: refund for owner")
    expiry = datetime.fromisoformat(approval["expires_at"])
    assert f"{expiry + timedelta(hours=9):%d %b %Y, %H:%M} JST" in to_ada.get_content()
    assert f"{expiry:%d %b %Y, %H:%M} UTC" in to_bob.get_content()
    assert "• to: é⟨U+202E⟩⟨U+000D⟩⟨U+000A⟩Bcc: eve@acme.test" in to_ada.get_content()
    assert "2 approvals from finance" in to_bob.get_content()
    assert "amount" not in to_bob.get_content()
    link = re.search(r"https://\S+", to_bob.get_content())[0]
    assert link == f"{SITE}/inbox/{approval['id']}"

    set_password(bob.user, "a long password")
    browser, path = signed_in(None), urlsplit(link).path
    form = browser.get(path, follow=True)
    assert b"refund" not in form.content
    target = re.search(r'name="next" value="(.+?)"', form.text)[1]
    login = {"login": "bob", "password": "a long password", "next": target}
    card = browser.post(form.request["PATH_INFO"], login, follow=True)
    assert (card.status_code, card.request["PATH_INFO"]) == (200, path)
    assert approval["digest"] in card.text
    assert browser.session[TEAM_KEY] == str(bob.team_id)
    assert signed_in(world.cast.outsider).get(path).status_code == 404
    after = world.get(f"approvals/{approval['id']}")
    assert (after["status"], len(after["votes"]), world.server.effects) == ("pending", 1, [])


def test_a_question_goes_to_its_requester_and_a_settled_request_to_nobody(world, mailbox):
    person("owner"), person("admin")
    chat, _ = ask_for_refund(world)
    chat.cancel()
    world.server.script(call("ask_user", {"title": "Colour", "question": "Teal?"}), say("Good."))
    chat.send()
    chat.pending("questions")

    drain(world.kernel)

    assert sorted(log()) == [
        ("admin", "approval.requested", "dropped"),
        ("owner", "approval.requested", "dropped"),
        ("owner", "question.asked", "sent"),
    ]
    (mail,) = mailbox.mails
    assert mail["Subject"] == "An agent has a question for owner"
    assert "Teal" not in mail.as_string()
    again = f"notifications/deliveries/{Delivery.objects.earliest('id').id}/resend"
    assert world.post(again, member=world.cast.admin, status=409)["code"] == "already_settled"


def test_a_busy_server_is_tried_again_and_a_refused_address_is_left_to_an_admin(
    cast, kernel, api, mailbox
):
    person("admin"), person("gone", role="admin"), person("owner")
    mailbox.refusals = {"admin@acme.test": "451 Later", "gone@acme.test": "550 No gone@acme.test"}
    subject = "80%\r\nBcc: eve@acme.test =?utf-8?q?=0A?="
    with transaction.atomic():
        warn_admins(cast.team.id, "march", "Never committed", "", "/")
        transaction.set_rollback(True)
    for _ in range(2):
        warn_admins(cast.team.id, "march", subject, "Soon.", "/budgets")

    with running(kernel):
        wait_for(lambda: Delivery.objects.exclude(reason="").count() == 2)
        assert sorted(log()) == [("admin", "warning", "pending"), ("gone", "warning", "failed")]
        mailbox.refusals = {}
        make_due()
        (mail,) = mailbox.wait(1)
    assert mail["Subject"] == "80%⟨U+000D⟩⟨U+000A⟩Bcc: eve@acme.test = ?utf-8?q?=0A?="
    assert "Bcc" not in mail
    assert f"{SITE}/budgets" in mail.get_content()

    admin, deliveries = api(cast.admin), "/api/v1/notifications/deliveries"
    (failed,) = admin.get(f"{deliveries}?status=failed").json()["results"]
    assert failed["reason"] == "The mail server refused the address (550)."
    again = f"{deliveries}/{failed['id']}/resend"
    assert [admin.post(again).status_code for _ in range(2)] == [202, 409]
    with running(kernel):
        assert mailbox.wait(2)[1]["To"] == "gone@acme.test"


def test_the_doctor_signs_in_only_over_tls_that_it_trusts(
    settings, mailbox, certificate, monkeypatch
):
    def finding(url):
        settings.MAIL_SERVER = read_mail_server(url, SENDER, SITE)
        (found,) = check_email()
        return f"{found.level} {found.text}"

    with Mailbox(certificate) as strict:
        assert finding(strict.url).startswith("BROKEN TLS failed")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert finding(strict.url).startswith("ok")
        assert "the password (535)" in finding(strict.url.replace("word", "wort"))
        assert "TLS failed" in finding(strict.url.replace("smtp:", "smtps:"))
    assert "not offer STARTTLS" in finding(f"smtp://ada:secret@127.0.0.1:{mailbox.port}")
    assert (strict.mails, mailbox.mails) == ([], [])


def test_wrong_mail_variables_are_named_without_the_password():
    good = {
        "SIGNOFF_EMAIL_URL": " smtps://ada%40acme.test:hunter2@mail.test/ ",
        "SIGNOFF_EMAIL_FROM": '"Acme, Inc." <signoff@acme.test>',
        "SIGNOFF_PUBLIC_URL": SITE,
    }
    server = Environment.read(good).mail_server
    assert (server.port, server.username, server.sender_name) == (
        465,
        "ada@acme.test",
        "Acme, Inc.",
    )
    assert "hunter2" not in repr(server)
    for name, value in [
        ("SIGNOFF_EMAIL_URL", ""),
        ("SIGNOFF_EMAIL_URL", "mail.test:587"),
        ("SIGNOFF_EMAIL_URL", "smtp://ada:hunter2/x@mail.test"),
        ("SIGNOFF_EMAIL_URL", "smtp+plain://ada:hunter2@mail.test"),
        ("SIGNOFF_EMAIL_FROM", ""),
        ("SIGNOFF_EMAIL_FROM", "signoff@acme.test\nBcc: eve@acme.test"),
        ("SIGNOFF_PUBLIC_URL", ""),
    ]:
        with pytest.raises(ImproperlyConfigured, match=name) as error:
            Environment.read(good | {name: value})
        assert "hunter2" not in str(error.value)
