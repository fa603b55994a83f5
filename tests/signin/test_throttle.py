from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.db import connection
from django.db.models import F

from signoff.accounts.links import set_password
from signoff.proxies import client_address
from signoff.signin import throttle
from signoff.signin.models import AttemptCount
from tests.audit.reading import Tail
from tests.signin.people import PASSWORD, add_app, enter_code, sign_in, trusted_browser, who, words


@pytest.fixture(autouse=True)
def _behind_a_proxy(settings):
    settings.TRUSTED_PROXIES = (ip_network("127.0.0.1"), ip_network("10.0.0.0/8"))


def via(address, **headers):
    return {"headers": {"X-Forwarded-For": address, **headers}}


def pass_time(**span):
    AttemptCount.objects.update(ends_at=F("ends_at") - timedelta(**span))


@pytest.mark.parametrize(
    ("peer", "forwarded", "address"),
    [
        ("192.0.2.9", "192.0.2.1", "192.0.2.9"),
        ("127.0.0.1", "", "127.0.0.1"),
        ("127.0.0.1", "192.0.2.7, 192.0.2.1, 10.1.1.1", "192.0.2.1"),
        ("::ffff:127.0.0.1", "192.0.2.1:443", "192.0.2.1"),
        ("127.0.0.1", "[2001:db8::1]:443", "2001:db8::1"),
        ("127.0.0.1", "192.0.2.7, unknown", "127.0.0.1"),
    ],
)
def test_only_a_trusted_proxy_says_where_a_request_is_from(rf, peer, forwarded, address):
    assert str(client_address(rf.get("/", REMOTE_ADDR=peer, **via(forwarded)))) == address


def test_guessing_stops_the_guesser_and_not_the_owner(cast):
    set_password(cast.owner.user, PASSWORD)
    for n in range(5):
        sign_in("Owner", "wrong", **via(f"2001:db8::{n}", Host=f"localhost:{n + 1}"))
    told = words(sign_in("owner", **via("2001:db8::9")).answer)
    assert "Too many failed sign-ins for this account. Try again in 5 minutes." in told

    tail = Tail(cast.team)
    assert {who(sign_in("owner", **via("192.0.2.1"))) for _ in range(6)} == {"owner"}
    assert tail.new()[0]["content"]["address"] == "192.0.2.1"
    pass_time(minutes=5)
    assert who(sign_in("owner", **via("2001:db8::9"))) == "owner"
    pass_time(hours=2)
    throttle.forget_old_attempts()
    assert not AttemptCount.objects.exists()


def test_many_addresses_and_many_names_are_bounded_too(cast, monkeypatch):
    bounds = [bound._replace(attempts=2) for bound in throttle.BOUNDS["password"]]
    monkeypatch.setitem(throttle.BOUNDS, "password", bounds)
    for n in range(3):
        one_name = sign_in("nobody", **via(f"192.0.2.{n}")).answer
        one_address = sign_in(f"name{n}", **via("192.0.2.9")).answer
        assert ("for this account" in words(one_name)) == (n == 2)
        assert ("from your network" in words(one_address)) == (n == 2)


@pytest.mark.both_databases
def test_guesses_at_once_do_not_outrun_the_count(database):
    def guess(_):
        try:
            return "not correct" in words(sign_in("nobody").answer)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(guess, range(8))) == 5


def test_signing_in_again_buys_no_more_codes(cast):
    _, codes = add_app(trusted_browser(cast.owner.user))
    for n in range(5):
        enter_code(sign_in("owner"), "0", **via(f"192.0.2.{n}"))
    browser = sign_in("owner")
    assert "Too many wrong codes" in words(enter_code(browser, codes[0]))
    pass_time(minutes=5)
    enter_code(browser, codes[0])
    assert who(browser) == "owner"


def test_changing_a_password_buys_no_more_guesses(cast, api, signed_in):
    set_password(cast.owner.user, PASSWORD)
    browser, new = signed_in(cast.owner), "another long one"
    form = {"oldpassword": "wrong", "password1": new, "password2": new}
    for _ in range(3):
        assert "This is not your password." in words(browser.post("/accounts/password", form))
    for _ in range(2):
        api(cast.owner).post("/api/v1/me/password", {"current": "wrong", "new": new})

    assert "Too many failed sign-ins" in words(sign_in("owner").answer)
    assert "Too many" in words(browser.post("/accounts/password", form | {"oldpassword": PASSWORD}))
