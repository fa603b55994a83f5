import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.test import Client

from signoff.accounts import invitations, links
from signoff.accounts.members import add_member
from signoff.errors import Conflict
from signoff.signin.doctor import check_sign_in
from tests.audit.reading import Tail
from tests.signin.people import (
    PASSWORD,
    add_app,
    code_for,
    enter_code,
    sign_in,
    trusted_browser,
    who,
    words,
)


@pytest.fixture
def app(cast):
    return add_app(trusted_browser(cast.owner.user))


def test_it_is_set_up_behind_the_password_and_stored_encrypted(cast):
    browser, tail = trusted_browser(cast.owner.user), Tail(cast.team)
    assert sign_in("owner").get("/accounts/security/app").url.startswith("/accounts/again")
    page = browser.post("/accounts/security/app", {"code": "12345é"})
    assert "not the code" in words(page)
    assert 'src="data:image/svg+xml' in page.text
    assert "no-store" in page["Cache-Control"]
    drafts = repr([session.get_decoded() for session in Session.objects.all()])

    key, codes = add_app(browser)
    assert key in page.text
    assert key.replace(" ", "") not in drafts + repr(list(Authenticator.objects.values()))
    assert len(set(codes)) == 10
    assert codes[0] not in browser.get("/accounts/security/codes").text
    assert tail.summaries()[-1] == "owner turned on their two-step sign-in"

    browser.post("/accounts/security/codes/new")
    assert "wrong" in words(enter_code(sign_in("owner"), codes[0]))
    browser.post("/accounts/security/app/remove")
    assert who(sign_in("owner")) == "owner"
    assert "owner turned off their two-step sign-in" in tail.summaries()
    assert add_app(browser)[0] != key


def test_a_code_and_a_recovery_code_each_work_once(app, cast):
    (key, codes), tail = app, Tail(cast.team)
    for code in (code_for(key), codes[3]):
        first, second = sign_in("owner"), sign_in("owner")
        assert who(first) == ""
        assert "required" in words(first.post("/accounts/login/code"))
        enter_code(first, f"{code[:3]} {code[3:]}")
        assert "used already" in words(enter_code(second, code))
        assert (who(first), who(second)) == ("owner", "")
    assert "9 recovery codes left" in words(first.get("/accounts/security"))
    assert tail.summaries()[1:3] == [
        "Someone gave a wrong code for owner",
        "owner used a recovery code",
    ]
    second.post("/accounts/logout")
    assert second.get("/accounts/login").status_code == 200


def test_no_way_in_skips_it(app, cast, signed_in):
    add_member("owner", "acme", operator=True)
    halfway = sign_in("owner")
    invitation = invitations.invite(cast.outsider, site_url="")[1]
    halfway.post(invitation, {"accept": ""})
    assert cast.owner.user.memberships.count() == 1
    for path in ("/admin/", "/admin/login/", "/accounts/security/app/remove", "/accounts/again"):
        halfway.post(path, {"username": "owner", "password": PASSWORD}, follow=True)
        assert (who(halfway), Authenticator.objects.count()) == ("", 2)

    for browser in (Client(), signed_in(cast.teammate)):
        link = links.create_password_link(cast.owner.user)
        assert browser.post(link, {"password": PASSWORD}).url == "/accounts/login/code"
        assert who(browser) == ""
    enter_code(halfway, app[1][0])  # The new password has ended this one.
    enter_code(browser, app[1][1])
    assert (who(halfway), who(browser)) == ("", "owner")


def test_an_operator_turns_it_off(app, cast, signed_in):
    def turn_off(member):
        form = {"action": "turn_off_second_factor", "_selected_action": cast.owner.user_id}
        return signed_in(member).post("/admin/accounts/user/", form).status_code

    tail = Tail(cast.team)
    assert turn_off(cast.admin) == 403
    turn_off(add_member("owner", "acme", operator=True))
    assert Authenticator.objects.exists()
    turn_off(add_member("admin", "acme", operator=True))
    assert tail.summaries()[-1] == "admin turned off owner's two-step sign-in"

    add_app(trusted_browser(cast.owner.user))
    call_command("reset", "second-factor", "Owner")
    assert who(sign_in("owner")) == "owner"
    with pytest.raises(Conflict, match="does not use"):
        call_command("reset", "second-factor", "owner")


def test_the_doctor_sees_a_secret_that_cannot_be_read(app):
    assert not list(check_sign_in())
    Authenticator.objects.filter(type="totp").update(data={"secret": "under another key"})
    [finding] = check_sign_in()
    assert "encryption.key" in finding.text
