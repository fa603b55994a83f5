"""`signoff serve`, as a real process."""

import http.client
import json
import re
import signal
import socket
import stat

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

SMALL_LIMITS = {
    "SIGNOFF_LIMIT_MESSAGE_BYTES": "1000",
    "SIGNOFF_LIMIT_SOCKET_MESSAGE_BYTES": "1000",
    "SIGNOFF_LIMIT_UPLOAD_BYTES": "200000",
}


def post_unfinished(site, headers, body=b""):
    """Send the start of a request, and read the answer without sending the rest."""
    connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=20)
    connection.putrequest("POST", "/form")
    for name, value in headers.items():
        connection.putheader(name, value)
    connection.endheaders(body)
    with connection.getresponse() as response:
        assert response.headers["Content-Type"] == "application/problem+json"
        return response.status, json.load(response)["detail"]


@pytest.mark.cold_start
def test_a_first_start_leads_to_a_signed_in_admin_with_a_token(probe_site, new_page):
    site = probe_site(migrated=False).start()
    site.web.wait_for_line("token=")
    link = re.search(r"http\S+token=(\S+)", site.web.log)

    page = new_page(site, expected_errors=["favicon"])
    page.goto(link[0])
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill("correct horse battery")
    page.get_by_label("Team").fill("acme")
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_text("ada in acme")).to_be_visible()

    site.restart()
    page.goto("/accounts/tokens")
    page.get_by_role("button", name="Create token").click()
    token = page.locator("#new-token").inner_text()
    answer = site.api().get("/api/v1/echo", headers={"Authorization": f"Bearer {token}"})
    assert answer.json() == {"user": "ada", "team": "acme"}

    assert site.api().get(link[0]).status_code == 410
    assert site.web.log.count("token=") == site.web.log.count(link[1]) == 1
    assert "POST /accounts/first-admin 302" in site.web.log
    for path in (site.data_dir, site.data_dir / "signoff.sqlite3", site.data_dir / "keys"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_user_from_the_command_line_signs_in(probe_site, new_page):
    site = probe_site().start()
    ada, page = site.add_user("ada"), new_page(site, expected_errors=["favicon"])
    page.goto("/accounts/login")
    page.get_by_label("Username").fill(ada.name)
    page.get_by_label("Password").fill(ada.password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/accounts/login" not in url)
    expect(page.get_by_text("ada in acme")).to_be_visible()


def test_a_body_beyond_the_limit_is_refused_before_it_has_arrived(probe_site):
    site = probe_site(environment=SMALL_LIMITS).start()
    huge = {"Content-Length": str(10**12)}
    multipart = {"Content-Type": "multipart/form-data; boundary=x"}
    chunk = b"%x\r\n%s\r\n" % (100_000, b"x" * 100_000)
    for headers, body, limit in [
        (huge, b"", "MESSAGE_BYTES"),
        (huge | {"Expect": "100-continue"}, b"", "MESSAGE_BYTES"),
        (huge | multipart, b"", "UPLOAD_BYTES"),
        ({"Transfer-Encoding": "chunked"}, chunk, "MESSAGE_BYTES"),
        ({"Transfer-Encoding": "chunked"} | multipart, chunk * 3, "UPLOAD_BYTES"),
    ]:
        status, detail = post_unfinished(site, headers, body)
        assert status == 413
        assert limit in detail

    api = site.api()
    # This client reads nothing until it has sent everything.
    assert api.post("/form", data=b"x" * 30_000_000).status_code == 413
    assert api.post("/form", files={"file": b"x" * 200_000}).json() == {"file": 200_000}
    assert "Traceback" not in site.web.log


def test_chunked_bodies_are_read_whole(probe_site):
    site = probe_site().start()
    api = site.api(site.add_user("ada"))
    answer = api.post("/api/v1/echo", data=iter([b'{"title": "caf\xc3', b'\xa9"}']))
    assert answer.request.headers["Transfer-Encoding"] == "chunked"
    assert answer.json()["title"] == "café"

    parts = [b'--x\r\nContent-Disposition: form-data; name="a"\r\n', b"\r\n1\r\n--x--\r\n"]
    multipart = {"Content-Type": "multipart/form-data; boundary=x"}
    assert api.post("/form", data=iter(parts), headers=multipart).json() == {"a": "1"}
    # Twisted's parser would answer this itself, with a bare 400.
    broken = api.post("/api/v1/echo", data=b"x", headers={"Content-Type": "multipart/form-data"})
    assert broken.json()["code"] == "invalid_json"


def test_sockets_have_a_message_limit_and_known_paths(probe_site):
    site = probe_site(environment=SMALL_LIMITS).start()
    url = site.url.replace("http", "ws")
    with connect(f"{url}/ws/length", proxy=None) as client:
        client.send("x" * 1000)
        assert client.recv(20) == "1000"
        client.send("x" * 1001)
        with pytest.raises(ConnectionClosed) as closed:
            client.recv(20)
    assert closed.value.rcvd.code == 1009

    with pytest.raises(InvalidStatus, match="403"):
        connect(f"{url}/ws/nothing", proxy=None)
    assert "Traceback" not in site.web.log


def test_static_files_are_served_without_collecting_them(probe_site):
    api = probe_site().start().api()
    script = api.get("/static/django_htmx/django-htmx.js")
    assert script.headers["Content-Type"].startswith("text/javascript")
    assert api.get(script.url, headers={"If-None-Match": script.headers["ETag"]}).status_code == 304
    assert api.get("/static/nothing.js").status_code == 404


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
def test_a_signal_stops_the_services_whatever_clients_are_doing(probe_site, number):
    site = probe_site().start()
    assert "service started for 250" in site.web.log
    with (
        socket.create_connection(("127.0.0.1", site.port)) as unfinished,
        connect(site.url.replace("http", "ws") + "/ws/length", proxy=None),
    ):
        unfinished.sendall(b"POST /form HTTP/1.1\r\nContent-Length: 10\r\n\r\n")
        assert site.api().get("/healthz").ok
        assert site.web.stop(number) == 0
    assert "service stopped" in site.web.log
    assert "Traceback" not in site.web.log


def test_a_busy_port_is_named(probe_site):
    site = probe_site()
    with socket.create_server(("127.0.0.1", site.port)):
        done = site.run("serve", "--port", site.port, check=False)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert f"Port {site.port} is in use" in line


def test_the_public_url_decides_hosts_links_and_cookies(probe_site):
    site = probe_site(environment={"SIGNOFF_PUBLIC_URL": "HTTPS://Signoff.test:443/"}).start()
    site.web.wait_for_line("https://signoff.test/accounts/first-admin?token=")
    proxied = {"Host": "signoff.test", "X-Forwarded-Proto": "https"}
    response = site.api().get("/accounts/login", headers=proxied)
    assert "Secure" in response.headers["Set-Cookie"]
    assert "max-age" in response.headers["Strict-Transport-Security"]
    foreign = proxied | {"Host": "other.test"}
    assert site.api().get("/accounts/login", headers=foreign).status_code == 400

    plain = site.api().get("/accounts/login?next=/inbox", allow_redirects=False)
    assert plain.headers["Location"] == "https://signoff.test/accounts/login?next=/inbox"
    for path, status in {"/healthz": 200, "/readyz": 200, "/metrics": 404}.items():
        assert site.api().get(path, allow_redirects=False).status_code == status
