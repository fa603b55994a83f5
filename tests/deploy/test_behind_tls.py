"""A site with an https address, behind the nginx file that is shipped."""

import json
import ssl
from pathlib import Path

import pytest
from websockets.sync.client import connect

from signoff.limits import Limits
from tests.deploy.visitor import Visitor
from tests.notifications.receivers import write_certificate
from tests.rig.processes import Process, free_port
from tests.rig.remote import read_until
from tests.rig.servers import Server, find_program, or_skip
from tests.rig.site import Api

SHIPPED = Path(__file__).parents[2] / "deploy/nginx.conf"
UPLOAD_BYTES = Limits().upload_bytes
MAIN = """
daemon off;
pid nginx.pid;
error_log stderr notice;
events {}
http {
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include signoff.conf;
}
"""


class Nginx(Server):
    ready_line = "start worker process "

    def __init__(self):
        program = find_program("nginx", "nginx", also_in=["/usr/sbin"])
        super().__init__()
        self.plain_port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate = write_certificate(self.directory / "certificate.pem")
        (self.directory / "nginx.conf").write_text(MAIN)
        command = [program, "-p", self.directory, "-c", "nginx.conf", "-e", "stderr"]
        self.process = Process(command, self.directory / "log", **self._options)

    def put_before(self, site):
        """Only addresses and paths differ from the shipped file."""
        text, certificates = SHIPPED.read_text(), "/etc/letsencrypt/live/signoff.example.com"
        for shipped, ours in {
            "server 127.0.0.1:8000": f"server 127.0.0.1:{site.port}",
            "listen 80;": f"listen 127.0.0.1:{self.plain_port};",
            "listen 443 ": f"listen 127.0.0.1:{self.port} ",
            "listen [::]": "# listen [::]",
            "https://signoff.example.com": self.url,
            f"{certificates}/fullchain.pem": self.certificate,
            f"{certificates}/privkey.pem": self.certificate,
            "/var/log/nginx": self.directory,
        }.items():
            assert shipped in text
            text = text.replace(shipped, str(ours))
        (self.directory / "signoff.conf").write_text(text)
        return self

    @property
    def logs(self):
        return self.process.log + "".join(p.read_text() for p in self.directory.glob("*.log"))


@pytest.fixture
def proxied(new_site):
    nginx = or_skip(Nginx)
    environment = {"SIGNOFF_PUBLIC_URL": nginx.url, "SIGNOFF_TRUSTED_PROXIES": "127.0.0.1"}
    site = new_site(environment=environment).start()
    with nginx.put_before(site):
        yield nginx, Visitor(site, nginx.url, verify=str(nginx.certificate))


def test_pages_sockets_streams_and_uploads_pass_through_nginx(proxied, server):
    nginx, visitor = proxied
    visitor.browser.headers["X-Forwarded-For"] = "203.0.113.9"
    visitor.move_in(server)
    assert {cookie.secure for cookie in visitor.browser.cookies} == {True}
    trail = visitor.call("audit")["results"]
    assert {entry["content"].get("address") for entry in trail} - {None} == {"127.0.0.1"}
    assert visitor.call("audit?limit=1")["next"].startswith(f"{nginx.url}/api/v1/audit?")

    session = visitor.new_session()
    visitor.load_with_assets(f"/{session}")
    with (
        visitor.api.get(f"/api/v1/{session}/events/stream", stream=True, timeout=20) as stream,
        connect(
            f"wss://127.0.0.1:{nginx.port}/ws/{session}",
            ssl=ssl.create_default_context(cafile=nginx.certificate),
            origin=nginx.url,
            additional_headers={"Cookie": f"sessionid={visitor.browser.cookies['sessionid']}"},
            proxy=None,
        ) as socket,
    ):
        lines = (line for line in stream.iter_lines(None) if line.startswith(b"data: "))
        streamed = (json.loads(line[6:])["type"] for line in lines)
        turn = visitor.ask_for_refund(server, session)
        read_until(socket, "approval.requested")
        assert "approval.requested" in streamed
        visitor.approve_refund(server, turn)
        assert read_until(socket, "turn.ended")[-1]["data"]["outcome"] == "completed"
        assert "turn.ended" in streamed

    def upload(size):
        return visitor.api.post("/api/v1/files", files={"file": ("data.bin", bytes(size))})

    assert upload(UPLOAD_BYTES).json()["size"] == UPLOAD_BYTES
    refused = upload(UPLOAD_BYTES + 100_000)
    assert refused.status_code == 413
    assert "UPLOAD_BYTES" in refused.json()["detail"]

    plain = Api(f"http://127.0.0.1:{nginx.plain_port}")
    moved = plain.get(visitor.link.removeprefix(nginx.url), allow_redirects=False)
    assert moved.headers["Location"] == visitor.link
    visitor.site.kill()
    assert visitor.browser.get(visitor.link, headers={"Referer": visitor.link}).status_code == 502
    nginx.stop()
    for status in (200, 301, 502):
        assert f'"GET /accounts/first-admin" {status}' in nginx.logs
    assert visitor.link.partition("token=")[2] not in nginx.logs


def test_the_deployment_checks_of_django_find_nothing(new_site):
    site = new_site(environment={"SIGNOFF_PUBLIC_URL": "https://signoff.test"})
    done = site.run("check", "--deploy", "--fail-level", "DEBUG")
    assert done.stdout == "System check identified no issues (1 silenced).\n"
