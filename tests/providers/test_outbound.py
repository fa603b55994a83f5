"""The guard against private addresses. Requests go only to this test's own server."""

import socket

import aiohttp
import pytest
from yarl import URL

from signoff.network import outbound
from tests.providers.harness import run


async def post(url, *, allow_private):
    session = outbound.client(allow_private=allow_private)
    async with session.post(url, json={}, allow_redirects=False) as response:
        return await response.text()


@pytest.fixture
def named_url(server, monkeypatch):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        found = {"host": "127.0.0.1", "port": port, "family": socket.AF_INET}
        return [{"hostname": host, "proto": 0, "flags": 0, **found}]

    monkeypatch.setattr(aiohttp.ThreadedResolver, "resolve", resolve)
    return URL(server.tool_url("t")).with_host("innocent.example")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "innocent.example"])
def test_a_private_address_is_refused_before_anything_is_sent(server, named_url, host):
    with pytest.raises(outbound.PrivateAddress, match=host):
        run(post(named_url.with_host(host), allow_private=False))

    assert server.effects == []


def test_an_operator_s_open_connection_is_not_lent_to_others(server, named_url):
    async def allowed_then_not():
        await post(named_url, allow_private=True)
        await post(named_url, allow_private=False)

    with pytest.raises(outbound.PrivateAddress):
        run(allowed_then_not())

    assert len(server.effects) == 1


def test_an_address_judged_public_is_reached(named_url, monkeypatch):
    monkeypatch.setattr(outbound, "is_private", lambda host: False)

    assert run(post(named_url, allow_private=False)) == "ok"


def test_no_cookie_passes_from_one_request_to_the_next(server, named_url):
    async def twice():
        for _ in range(2):
            await post(named_url, allow_private=True)

    server.tool("t", headers={"Set-Cookie": "team=acme"})
    run(twice())

    assert "Cookie" not in server.effects[1].headers


def test_a_loop_keeps_its_session_until_it_is_closed():
    async def sessions():
        first, second = outbound.client(allow_private=True), outbound.client(allow_private=True)
        await outbound.close_clients()
        return first is second, first.closed, outbound.client(allow_private=True).closed

    assert run(sessions()) == (True, True, False)


PRIVATE = """
    127.0.0.1 127.1 2130706433 0x7f000001 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1
    100.64.0.1 224.0.0.1 LOCALHOST. app.localhost [::1] [::] [fe80::1] [fd00::1] [fec0::1]
    [::ffff:10.1.2.3] [64:ff9b::a01:203] [2002:a01:203::1]
"""
PUBLIC = "models.example localhost.example 10.example 93.184.216.34 [2606:2800::1]"


@pytest.mark.parametrize("host", [*PRIVATE.split(), *PUBLIC.split()])
def test_a_url_is_judged_on_its_face_without_a_request(host):
    assert outbound.names_private_address(f"https://{host}:8443/v1") == (host in PRIVATE.split())
