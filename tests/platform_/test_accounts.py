import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from signoff.accounts import links
from signoff.accounts.members import add_member
from signoff.accounts.models import ApiToken, Member, OneTimeLink, User
from signoff.accounts.tokens import create_token, member_for_token

PASSWORD = "correct horse battery"
FIRST_ADMIN = {"username": "Ada", "password": PASSWORD, "team": "acme"}


def setup_link():
    return links.create_setup_link("")


def password_link(member):
    return links.create_password_link(member.user).removeprefix(links.DEFAULT_URL)


def sign_in(client, username, password, query=""):
    return client.post(f"/accounts/login{query}", {"login": username, "password": password})


def post_at_once(requests):
    barrier = threading.Barrier(len(requests))

    def post(request):
        barrier.wait(10)
        try:
            return Client().post(*request).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(requests)) as threads:
        return sorted(threads.map(post, requests))


@pytest.mark.both_databases
def test_the_setup_link_creates_an_operator_and_signs_them_in_once(database, client):
    link = setup_link()
    assert link.partition("token=")[2] not in repr(list(OneTimeLink.objects.values()))
    assert client.get(link).status_code == 200

    assert client.post(link, FIRST_ADMIN).url == "/"
    assert client.get("/").text == "ada in acme"
    member = Member.objects.get()
    assert member.is_admin
    assert member.user.is_superuser

    assert Client().post(link, {**FIRST_ADMIN, "username": "eve"}).status_code == 410
    assert setup_link() is None


@pytest.mark.both_databases
def test_racing_setup_links_create_one_admin(database):
    both = [setup_link(), setup_link()]
    requests = [(both[n % 2], {**FIRST_ADMIN, "username": f"user{n}"}) for n in range(6)]
    assert post_at_once(requests) == [302] + [410] * 5
    assert User.objects.count() == 1


@pytest.mark.both_databases
def test_a_password_link_has_one_winner(cast):
    link = password_link(cast.owner)
    requests = [(link, {"password": f"{PASSWORD} {n}"}) for n in range(6)]
    assert post_at_once(requests) == [302] + [410] * 5


@pytest.mark.parametrize("query", ["", "?token=wrong", "?token=%00"])
def test_there_is_no_setup_without_the_link(database, client, query):
    setup_link()
    assert client.post(f"/accounts/first-admin{query}", FIRST_ADMIN).status_code == 410
    assert not User.objects.exists()


def test_the_setup_link_ends_when_a_user_is_added_another_way(database, client):
    link = setup_link()
    add_member("grace", "acme")
    assert client.post(link, FIRST_ADMIN).status_code == 410


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"password": "short"}, "too short"),
        ({"password": "password123"}, "too common"),
        ({"username": "ada lovelace"}, "cannot be a username"),
        ({"team": "../acme"}, "cannot name a team"),
    ],
)
def test_a_mistake_in_the_form_does_not_spend_the_link(database, client, fields, message):
    link = setup_link()
    assert message in client.post(link, FIRST_ADMIN | fields).text
    assert client.post(link, FIRST_ADMIN).status_code == 302


def test_a_password_link_sets_the_password_and_voids_the_others(cast, client):
    link, other = password_link(cast.owner), password_link(cast.owner)
    assert 'value="owner"' in client.get(link).text
    client.post(link, {"password": PASSWORD})
    assert client.get("/").text == "owner in acme"
    assert sign_in(Client(), "owner", PASSWORD).status_code == 302
    assert [Client().get(url).status_code for url in (link, other)] == [410, 410]


def test_links_expire(cast, client):
    link = password_link(cast.owner)
    OneTimeLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 410


def test_a_setup_link_sets_nobodys_password(database, client):
    link = setup_link().replace("first-admin", "password/set")
    assert client.post(link, {"password": PASSWORD}).status_code == 410


def test_signing_in_returns_to_the_page_and_signing_out_ends_it(cast, client):
    links.set_password(cast.owner.user, PASSWORD)
    assert client.get("/accounts/tokens").url == "/accounts/login?next=/accounts/tokens"
    assert "not correct" in sign_in(client, "owner", "wrong").text
    assert sign_in(client, " Owner", PASSWORD, "?next=/accounts/tokens").url == "/accounts/tokens"

    assert client.get("/accounts/logout").status_code == 200
    assert client.get("/").status_code == 200
    assert client.post("/accounts/logout").url == "/accounts/login"
    assert client.get("/").status_code == 302


def test_signing_in_never_leads_to_another_site(cast, client):
    links.set_password(cast.owner.user, PASSWORD)
    assert sign_in(client, "owner", PASSWORD, "?next=//other.test/").url == "/"


def test_a_deactivated_user_is_signed_out_and_stays_out(cast, signed_in):
    links.set_password(cast.owner.user, PASSWORD)
    client, link = signed_in(cast.owner), password_link(cast.owner)
    User.objects.update(is_active=False)
    assert client.get("/").status_code == 302
    assert client.get(link).status_code == 410
    assert "deactivated" in client.get(sign_in(client, "owner", PASSWORD).url).text


def test_guessing_passwords_is_throttled(cast, client):
    links.set_password(cast.owner.user, PASSWORD)
    for _ in range(5):
        sign_in(client, "owner", "wrong")
    assert "Too many" in sign_in(client, "owner", PASSWORD).text


def test_a_user_changes_their_password(cast, signed_in):
    links.set_password(cast.owner.user, PASSWORD)
    new = "another long phrase"
    form = {"oldpassword": PASSWORD, "password1": new, "password2": new}
    assert signed_in(None).post("/accounts/password", form).url.startswith("/accounts/login")
    assert signed_in(cast.owner).post("/accounts/password", form, follow=True).status_code == 200
    assert sign_in(Client(), "owner", new).status_code == 302


def test_nobody_can_sign_up(database, client):
    assert client.get("/accounts/signup/").status_code == 404


def test_a_token_is_shown_once_and_then_can_be_revoked(cast, signed_in):
    client = signed_in(cast.owner)
    created = client.post("/accounts/tokens", {"name": "<deploy>", "scopes": "read"})
    secret = re.search(r"signoff_[\w-]{43}", created.text)[0]
    assert "no-store" in created["Cache-Control"]
    assert member_for_token(secret) == cast.owner

    listing = client.get("/accounts/tokens").text
    assert "&lt;deploy&gt;" in listing
    assert secret not in listing

    client.post(re.search(r'action="([^"]+/revoke)"', listing)[1])
    assert member_for_token(secret) is None


@pytest.mark.parametrize(
    ("who", "status"), [("teammate", 404), ("admin", 404), ("outsider", 404), ("nobody", 302)]
)
def test_only_its_owner_sees_or_revokes_a_token(cast, signed_in, who, status):
    secret = create_token(cast.owner, "private name")
    client = signed_in(getattr(cast, who, None))
    assert "private name" not in client.get("/accounts/tokens").text
    assert client.post(f"/accounts/tokens/{ApiToken.objects.get().id}/revoke").status_code == status
    assert member_for_token(secret) == cast.owner


def test_someone_in_two_teams_switches_between_them(cast, signed_in):
    second = add_member("owner", "initech")
    client = signed_in(cast.owner)
    client.post("/accounts/team", {"team": second.team_id})
    assert client.get("/").text == "owner in initech"
    assert client.get("/api/v1/echo").json()["team"] == "initech"

    second.delete()
    assert client.get("/").text == "owner in acme"


def test_nobody_switches_into_a_team_that_is_not_theirs(cast, signed_in):
    client = signed_in(cast.outsider)
    for team in (cast.team.id, "nonsense", ""):
        assert client.post("/accounts/team", {"team": team}).status_code == 404
    assert client.get("/").text == "outsider in globex"
    assert signed_in(None).post("/accounts/team", {"team": cast.team.id}).url.endswith("?next=/")


def test_a_user_without_a_team_is_told_so(cast, signed_in):
    client = signed_in(cast.owner)
    cast.owner.delete()
    response = client.get("/")
    assert response.status_code == 403
    assert "not in any team" in response.text
