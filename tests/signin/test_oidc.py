import json
import threading
from dataclasses import replace

import jwt
import pytest
from allauth.socialaccount.models import SocialAccount
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from signoff.accounts import invitations, links, operating
from signoff.accounts.members import add_member
from signoff.accounts.models import Member, User
from signoff.environment import Environment
from signoff.signin import oidc
from signoff.signin.claims import Person, ProviderFault
from signoff.signin.doctor import check_sign_in
from tests.audit.reading import Tail
from tests.rig.processes import free_port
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

DISCOVERY, TOKEN = "/.well-known/openid-configuration", "/oauth2/token"
LINK = "/accounts/security/link"


def doctor():
    return "\n".join(f"{found.level} {found.subject}: {found.text}" for found in check_sign_in())


def test_a_newcomer_gets_an_account_and_keeps_it_under_another_name(arrive, cast):
    tail, form = Tail(cast.team), {"next": "/inbox", "time_zone": "Asia/Tokyo"}
    browser = arrive("s1", "money", form=form, preferred_username="Kim", name="Kim <b>")
    assert (who(browser), browser.answer.url) == ("kim", "/inbox")
    assert browser.session.get_expiry_age() <= 24 * 3600
    user = User.objects.get(username="kim")
    assert (user.first_name, user.time_zone) == ("Kim <b>", "Asia/Tokyo")
    assert not user.has_usable_password()
    assert tail.summaries() == [
        "The identity provider added kim as member, in finance",
        "kim signed in",
    ]

    browser = arrive("s1", "money", form={"next": "//other.test/"}, preferred_username="owner")
    assert (who(browser), browser.answer.url) == ("kim", "/")
    assert [entry["content"]["methods"] for entry in tail.new()] == [["oidc"]]


def test_a_like_name_or_address_opens_no_account(arrive, cast):
    add_member("owner", "acme", email="boss@acme.test")
    by_address = arrive("s1", "staff", email="Boss@acme.test", email_verified=True)
    by_name = arrive("owner", "staff")
    for browser in (by_address, by_name):
        assert (who(browser), browser.answer.status_code) == ("", 409)
        assert "Do you have an account here?" in words(browser.answer)
    assert who(arrive("owner", "staff", form={"apart": ""})) == "owner-2"


def test_the_same_subject_at_another_issuer_is_someone_else(arrive, cast):
    SocialAccount.objects.create(user=cast.admin.user, provider="https://old.test", uid="kim")
    assert who(arrive("kim", "staff")) == "kim"


def test_someone_whom_no_mapping_admits_is_told_so(arrive, cast):
    browser = arrive("kim", "visitors")
    assert (who(browser), browser.answer.status_code) == ("", 403)
    assert "none of your groups there has a team" in words(browser.answer)
    assert not User.objects.filter(username="kim").exists()

    arrive("kim", "staff")
    assert arrive("kim").answer.status_code == 403
    assert not Member.objects.filter(user__username="kim").exists()


def test_a_user_links_their_account_and_unlinks_it(arrive, cast):
    links.set_password(cast.owner.user, PASSWORD)
    assert Client().post(LINK).url == "/accounts/login?next=/"
    assert sign_in("owner").post(LINK).url.startswith("/accounts/again")
    browser, tail = trusted_browser(cast.owner.user), Tail(cast.team)
    arrive("s1", "money", browser=browser, path=LINK)
    assert who(arrive("s1", "money")) == "owner"
    rival = arrive("s1", browser=trusted_browser(cast.outsider.user), path=LINK)
    assert "linked to another account" in words(rival.answer)

    browser.post("/accounts/security/unlink")
    assert [line.partition(" at http")[0] for line in tail.summaries()] == [
        "owner linked their account",
        "The identity provider changed owner's groups to finance",
        "owner signed in",
        "owner unlinked their account",
        "The identity provider changed owner's groups to none",
    ]
    assert who(arrive("s1")) == ""


def test_a_browser_cannot_swap_the_identity_that_opens_its_account(arrive, cast):
    browser = arrive("s1", "money")
    name = who(browser)

    assert "Unlink that first" in words(arrive("s2", "money", browser=browser, path=LINK).answer)
    assert who(arrive("s1", "money")) == name != ""


def test_the_provider_is_no_way_round_a_second_factor(arrive):
    first = arrive("kim", "staff")
    assert "could not sign in" in words(first.post("/accounts/security/unlink"))
    key, _ = add_app(first)
    browser = arrive("kim", "staff")
    assert (who(browser), browser.answer.url) == ("", "/accounts/login/code")
    enter_code(browser, code_for(key))
    assert who(browser) == "kim"
    assert browser.session.get_expiry_age() <= 24 * 3600


def test_a_deactivated_user_does_not_come_back(arrive, cast):
    operator = add_member("admin", "acme", operator=True).user
    arrive("kim", "staff")
    for name in ("kim", "owner"):
        operating.set_access(operator, User.objects.get(username=name), active=False)
    browser = arrive("kim", "staff", "abroad")
    assert (who(browser), browser.answer.url) == ("", "/accounts/inactive")
    assert not Member.objects.filter(user__username="kim", team__name="globex").exists()
    assert "deactivated" in words(arrive("owner", "staff", form={"apart": ""}).answer)


def test_without_passwords_only_operators_have_one(arrive, cast, settings, client):
    settings.PASSWORDS = False
    assert "no operator has one" in doctor()
    for member in (cast.owner, add_member("admin", "acme", operator=True)):
        links.set_password(member.user, PASSWORD)
    assert "no operator has one" not in doctor()
    assert 'type="password"' not in client.get("/accounts/login").text
    assert 'type="password"' in client.get("/accounts/login?operator=1").text
    assert (who(sign_in("admin")), who(sign_in("owner"))) == ("admin", "")
    assert words(sign_in("owner").answer) == words(sign_in("owner", "wrong").answer)
    assert "reset your password there" in words(client.get("/accounts/reset"))


def test_without_passwords_links_lead_to_the_provider(arrive, cast, settings, client):
    link = links.create_password_link(cast.owner.user)
    token = {"token": link.partition("token=")[2]}
    assert arrive("s1", form=token).answer.status_code == 403
    settings.PASSWORDS = False
    assert "Link your account" in words(client.post(link, {"password": PASSWORD}))
    assert who(arrive("s1", form=token)) == "owner"
    assert arrive("s2", form=token).answer.status_code == 410

    invitation = invitations.invite(cast.admin, site_url="")[1].removeprefix(settings.PUBLIC_URL)
    client.post(invitation, {"username": "eve", "password": PASSWORD})
    assert not User.objects.filter(username="eve").exists()
    browser = arrive("kim", form={"next": invitation})
    browser.post(browser.answer.url, {"accept": ""})
    assert Member.objects.get(user__username="kim").team == cast.team
    assert who(arrive("lee", form={"next": invitation})) == ""


def test_an_answer_is_good_once_and_in_the_browser_that_asked(provider, client):
    provider.describe("kim", preferred_username="kim", groups=["staff"])
    back = provider.authorize(client.post("/accounts/oidc/start"), sub="kim")
    assert "began in another browser" in words(Client().get(back))
    assert [client.get(back).status_code for _ in range(2)] == [302, 400]
    refused = provider.authorize(leaving := client.post("/accounts/oidc/start"), action="deny")
    state = leaving["Refresh"].partition("state=")[2].partition("&")[0]
    assert "you cancelled" in words(client.get(f"{refused}&state={state}"))


def with_claims(**claims):
    def change(tokens):
        old = jwt.decode(tokens["id_token"], options={"verify_signature": False})
        return tokens | {"id_token": jwt.encode(old | claims, "k" * 32)}

    return change


@pytest.mark.parametrize(
    ("path", "change", "told"),
    [
        (DISCOVERY, lambda _: ("Down", 503), "status 503"),
        (DISCOVERY, lambda _: "<html>", "not a JSON object"),
        (DISCOVERY, lambda _: " " * 2**21, "more than 1,048,576 bytes"),
        (DISCOVERY, lambda old: old | {"issuer": "https://b.test"}, "calls itself"),
        (DISCOVERY, lambda old: old | {"token_endpoint": "ftp://127.0.0.1"}, "token_endpoint"),
        (TOKEN, lambda old: old | {"id_token": None}, "ID token is missing"),
        (TOKEN, with_claims(aud="another"), "not meant for this site"),
        (TOKEN, with_claims(iss="https://b.test"), "not meant for this site"),
        (TOKEN, with_claims(nonce="another"), "for another sign-in"),
        ("/userinfo", lambda old: old | {"sub": "another"}, "someone else"),
    ],
)
def test_a_faulty_provider_is_explained_and_admits_nobody(provider, arrive, path, change, told):
    provider.changes[path] = change
    browser = arrive("kim", "staff")
    assert (who(browser), browser.answer.status_code) == ("", 502)
    assert told in words(browser.answer)


def test_a_provider_that_is_silent_or_gone_is_not_waited_for(
    provider, arrive, settings, monkeypatch
):
    monkeypatch.setattr(oidc, "ANSWER_SECONDS", 0.05)
    answered = threading.Event()
    provider.changes[DISCOVERY] = lambda config: answered.wait(60) and config
    assert "did not answer in 0.05 seconds" in words(arrive("kim").answer)
    answered.set()
    monkeypatch.undo()
    settings.OIDC = replace(settings.OIDC, issuer=f"http://127.0.0.1:{free_port()}")
    assert "could not be reached" in words(arrive("kim").answer)
    assert "BROKEN oidc:" in doctor()


def test_the_doctor_tries_the_secret_and_reads_the_mapping(arrive, cast, settings):
    assert "BROKEN" not in doctor()
    assert "redirect to https://signoff.test/accounts/oidc/callback" in doctor()
    assert "SIGNOFF_TRUSTED_PROXIES" in doctor()
    cast.team.group_set.all().delete()
    assert "BROKEN oidc mapping: It names what is not here: the group finance in acme" in doctor()
    settings.OIDC = replace(settings.OIDC, client_secret="wrong")
    assert "client id or secret" in doctor()
    assert "client id or secret" in words(arrive("kim", "staff").answer)


@pytest.mark.parametrize(
    ("name", "claims", "groups"),
    [
        ("groups", {}, set()),
        ("groups", {"groups": "a"}, {"a"}),
        ("realm.roles", {"realm": {"roles": ["a", "b"]}}, {"a", "b"}),
        ("https://a.test/groups", {"https://a.test/groups": ["a"]}, {"a"}),
        ("groups", {"groups": [{"id": 1}]}, None),
        ("groups", {"_claim_names": {"groups": "src1"}}, None),
    ],
)
def test_groups_are_read_as_providers_send_them(name, claims, groups):
    claims = claims | {
        "sub": "1",
        "preferred_username": "a.service",
        "email": "k@a.test",
        "name": 5,
    }
    if groups is None:
        with pytest.raises(ProviderFault):
            Person.read(claims, name)
    else:
        assert Person.read(claims, name) == Person("1", groups, "k", "", "k@a.test")


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("OIDC_ISSUER", "http://id.test", "loopback"),
        ("OIDC_ISSUER", "", "CLIENT_ID is set"),
        ("OIDC_CLIENT_ID", "", "set SIGNOFF_OIDC_CLIENT_ID"),
        ("PUBLIC_URL", "", "set SIGNOFF_PUBLIC_URL"),
        ("OIDC_MAPPING", "[", "not JSON"),
        ("OIDC_MAPPING", '[{"members_of": "a"}]', 'Entry 1 needs a name in "team"'),
        ("OIDC_MAPPING", '[{"group": "a"}]', "unknown key 'group'"),
        ("OIDC_MAPPING", json.dumps([{"role": "boss"}]), "role 'boss'"),
        ("TRUSTED_PROXIES", "proxy", "SIGNOFF_TRUSTED_PROXIES must"),
    ],
)
def test_a_bad_configuration_stops_the_start(name, value, told):
    good = {"OIDC_ISSUER": "https://id.test", "OIDC_CLIENT_ID": "a", "PUBLIC_URL": "https://a.test"}
    with pytest.raises(ImproperlyConfigured, match=told):
        Environment.read({f"SIGNOFF_{key}": text for key, text in (good | {name: value}).items()})


def test_without_a_provider_there_are_passwords_and_nothing_else(database, client):
    assert client.post("/accounts/oidc/start").status_code == 404
    assert "Continue with" not in client.get("/accounts/login").text
    with pytest.raises(ImproperlyConfigured, match="nobody could sign in"):
        Environment.read({"SIGNOFF_PASSWORDS": "off"})
