"""A mail server and an HTTP receiver on loopback, with a certificate for both."""

import json
import ssl
import threading
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.rig.processes import free_port
from tests.rig.waiting import wait_for

PASSWORD = "p@ss/word"


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    names = [x509.IPAddress(ip_address("127.0.0.1"))]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1)
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path


def _tls(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context


class Mailbox:
    """With a certificate, it demands STARTTLS and the password. ``refusals`` are by address."""

    def __init__(self, certificate=None):
        self.mails, self.refusals = [], {}
        self.port = free_port()
        self.url = f"smtp+plain://127.0.0.1:{self.port}"
        options = {}
        if certificate:
            self.url = f"smtp://ada:p%40ss%2Fword@127.0.0.1:{self.port}"
            options = {"tls_context": _tls(certificate), "authenticator": self._check}
            options |= {"require_starttls": True, "auth_required": True}
        self._controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="loopback", **options
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self._controller.stop()

    def wait(self, count):
        wait_for(lambda: len(self.mails) >= count, what=f"{count} mails")
        return self.mails

    def _check(self, server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        mail = message_from_bytes(envelope.content, policy=policy.default)
        assert envelope.rcpt_tos == [mail["To"]]
        self.mails.append(mail)
        return "250 OK"


class Receiver(ThreadingHTTPServer):
    """Keeps each JSON body, and in ``posts`` its bytes and headers.

    ``statuses`` are answered in turn, and then 200. Each answer also has ``headers``.
    """

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.bodies, self.statuses, self.connections = [], [], 0
        self.posts, self.headers = [], {}
        self.host = f"127.0.0.1:{self.server_port}"
        self.answering = threading.Event()
        self.answering.set()
        self._context = certificate and _tls(certificate)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        if self._context:
            connection = self._context.wrap_socket(connection, server_side=True)
        return connection, address

    def handle_error(self, request, client_address):
        """A sender that was killed has hung up."""

    def wait(self, count):
        wait_for(lambda: len(self.bodies) >= count, what=f"{count} requests")
        return self.bodies


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((body, dict(self.headers)))
        self.server.bodies.append(json.loads(body))
        self.server.answering.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        for name, value in ({"Content-Length": "2"} | self.server.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *arguments):
        pass
