import gzip
import re
import threading
import tracemalloc
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured
from ruamel.yaml import YAML
from yarl import URL

from agents.tools import fetching
from agents.tools.base import ToolError
from agents.tools.fetching import addresses, content, downloading
from approvals.policy.conditions import holds
from signoff.environment import Environment
from signoff.network import outbound
from tests.providers.harness import run
from tests.scripted import call, say

ROOT = Path(__file__).parents[2]
ARTICLE = f"""<!doctype html><meta charset="windows-1251"><title>Чай</title>
<script>track()</script><nav><a href="/login">Sign in</a></nav>
<main><article><h1>Brewing</h1><p>{"Warm the pot before the leaves go in. " * 9}</p>
<p>Привет. Read <a href="../water?x=1">about water</a> or <a href="javascript:go()">this</a>.</p>
<table><tr><th>Tea</th><th>Minutes</th></tr><tr><td>Green</td><td>2</td></tr></table>
</article></main><footer>Cookie settings</footer>"""


def fetch(url):
    return run(fetching.fetch_url.run(None, {"url": url}))


def refusal(url):
    with pytest.raises(ToolError) as raised:
        fetch(url)
    return str(raised.value)


def documented_rule():
    example = re.search(r"```yaml\n(rules:.*?)```", (ROOT / "docs/web.md").read_text(), re.DOTALL)
    return YAML(typ="safe").load(example[1])["rules"][0]


def test_a_page_is_its_title_and_main_content_with_whole_links(web):
    text = fetch(web.page("/tea/green/brewing", ARTICLE.encode("cp1251"), Content_Type="text/html"))

    assert text.startswith("Title: Чай\n\n# Brewing\n")
    assert f"Привет. Read [about water]({web.origin}/tea/water?x=1)" in text
    assert "| Green | 2 |" in text
    assert not re.search("track|Sign in|Cookie|javascript", text)


def test_text_is_read_in_its_charset_and_a_document_by_its_content(web):
    for text, encoding, media_type in [
        ('{"a": "<é>"}', "utf-8", "application/json"),
        ("日本語", "shift_jis", "text/plain; charset=Shift_JIS"),
        ("“5 €”", "cp1252", "text/plain; charset=iso-8859-1"),
        ("é", "utf-16", "text/csv; charset=utf-8"),
        ("\\u0041 é", "utf-8", "text/plain; charset=unicode_escape"),
    ]:
        assert fetch(web.page("/t", text.encode(encoding), Content_Type=media_type)) == text
    pdf = (ROOT / "tests/documents/samples/owner.pdf").read_bytes()
    assert "Café report" in fetch(web.page("/download", pdf, Content_Type="text/html"))
    assert "image/png, not text" in refusal(web.page("/p", b"\x89PNG\0", Content_Type="image/png"))
    assert refusal(f"{web.origin}/missing") == "good.example answered HTTP 404 Not Found."
    assert "cannot be read" in refusal(web.page("/z", b"plain text", Content_Encoding="gzip"))


def test_size_is_counted_after_decompression(web, monkeypatch):
    monkeypatch.setattr(downloading, "MAX_BYTES", 200_000)
    monkeypatch.setattr(content, "MAX_TEXT_BYTES", 1000)
    bomb = web.page("/bomb", gzip.compress(b"a" * 50_000_000, 1), Content_Encoding="gzip")
    pdf = web.page("/pdf", gzip.compress(b"%PDF-" + b"a" * 300_000), Content_Encoding="gzip")
    assert "larger than" in refusal(pdf)

    tracemalloc.start()
    try:
        assert fetch(bomb) == "a" * 1000 + content.CUT
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_page_that_never_ends_meets_the_deadline(web, monkeypatch):
    monkeypatch.setattr(fetching, "DOWNLOAD_SECONDS", 0.05)
    over = threading.Event()
    assert "had not answered" in refusal(web.page("/slow", lambda: over.wait() and b""))
    over.set()


def test_redirects_are_followed_within_the_site_only_and_carry_no_cookie(web):
    end = web.page("/end", b"Here.")
    start = web.page("/start", status=302, Location="end#top", Set_Cookie="a=b")
    assert fetch(start) == f"[Redirected to {end}]\nHere."
    for _, headers in web.requests:
        assert (headers[outbound.AGENT_HEADER], headers["Cookie"]) == ("1", None)

    other = f"http://other.example:{web.server_port}/secret"
    assert fetch(web.page("/away", status=301, Location=other)).endswith(f"with: {other}")
    assert "more than 5 times" in refusal(web.page("/loop", status=307, Location="/loop"))
    assert web.paths == ["/start", "/end", "/away", *["/loop"] * 6]

    plain, secure = URL("http://good.example/a"), URL("https://good.example/b")
    assert addresses.is_same_site(plain, secure)
    assert not addresses.is_same_site(secure, plain)
    assert not addresses.is_same_site(secure, secure.with_port(8443))


def test_private_addresses_are_refused_unless_the_operator_named_them(web, settings):
    port = web.server_port
    for host in ("127.0.0.1", "localhost", "innocent.example", "good.example.evil.example"):
        assert "private or local" in refusal(f"http://{host}:{port}/secret")
    inward = web.page("/inward", status=302, Location=f"http://127.0.0.1:{port}/secret")
    assert "private or local" in refusal(inward)
    settings.FETCH_PRIVATE_HOSTS = {("good.example", 80)}
    assert "private or local" in refusal(f"{web.origin}/secret")
    assert web.paths == ["/inward"]


def test_a_name_that_turns_private_is_refused_on_the_redirect(web, settings, monkeypatch):
    settings.FETCH_PRIVATE_HOSTS = set()
    monkeypatch.setattr(outbound, "is_private", lambda host: host[0] == "1" and bool(web.requests))
    start = web.page("/start", status=302, Location="https://good.example/secret")

    assert "private or local" in refusal(start.replace(f":{web.server_port}", ""))
    assert web.paths == ["/start"]


def test_an_address_has_one_spelling_and_is_judged_without_a_request():
    for text, reason in {
        "file:///notes.txt": "starts with http",
        "good.example/page": "starts with http",
        "https://good.example:99999/": "starts with http",
        "https://good.example/a\nb": "starts with http",
        "https://good.example@evil.example/": "name or a password",
        "https://good.example\\@evil.example/": "Nothing was sent",
        "https://EVIL.example/": "starts with https://evil.example/",
        "https://evil.example./": "starts with https://evil.example/",
        "https://evil.example:443/": "starts with https://evil.example/",
        "https://evil.example?q=1": "starts with https://evil.example/",
        "https://bücher.example/": "starts with https://xn--bcher-kva.example/",
        "https://good.example/docs/%2e%2E/admin": '".."',
        "http://169.254.1.1/": "private or local",
        "http://[::ffff:10.1.2.3]/": "private or local",
    }.items():
        with pytest.raises(ToolError, match=reason):
            addresses.parse_url(text)
    for text in ("https://good.example", "https://good.example/a..b/é?up=../x#y"):
        assert addresses.parse_url(text).host == "good.example"
    for location in ("file:///notes.txt", "//169.254.1.1/", "https://a:b@good.example/", "//["):
        with pytest.raises(ToolError):
            addresses.redirect_target(URL("https://good.example/"), location)


def test_the_operator_names_hosts_and_ports():
    def read(text):
        return Environment.read({"SIGNOFF_FETCH_PRIVATE_HOSTS": text}).fetch_private_hosts

    assert read("Wiki.lan, [fd00::1]:81") == {("wiki.lan", 80), ("wiki.lan", 443), ("fd00::1", 81)}
    for text in ("*.lan", "http://wiki.lan", "wiki.lan:x"):
        with pytest.raises(ImproperlyConfigured, match="SIGNOFF_FETCH_PRIVATE_HOSTS"):
            read(text)


def test_the_manual_s_rule_allows_its_hosts_and_no_look_alike():
    def allows(url):
        return holds(documented_rule()["when"], {"url": url})

    assert allows("https://docs.python.org/3/")
    assert allows("https://en.wikipedia.org/wiki/Tea")
    for url in (
        "https://docs.python.org@evil.example/",
        "https://docs.python.org.evil.example/",
        "https://evil.example/https://docs.python.org/",
        "https://evil.example/.wikipedia.org/",
        "https://evilwikipedia.org/",
    ):
        assert allows(url) is False


def test_it_asks_by_default_and_marks_the_session(world, web):
    world.configure(agent={"tools": ["fetch_url"]})
    world.server.script(call("fetch_url", {"url": web.page("/n", b"Rain.")}), say("Done."))
    chat = world.chat()
    chat.send()
    (approval,) = chat.pending()
    assert web.requests == []

    world.decide(approval)
    chat.ended()

    assert world.server.requests[-1].results == ["Rain."]
    assert world.get(chat.path)["untrusted"] == ["fetch_url"]
