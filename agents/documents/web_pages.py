"""Web pages as Markdown, through trafilatura."""

from urllib.parse import urljoin

import trafilatura
from lxml.html import HtmlElement, HTMLParser, document_fromstring

_NO_TEXT = "[The page has no text. It may need JavaScript, which is not run.]"


def read(html: str, url: str) -> str:
    if not html.strip():
        return _NO_TEXT
    # As bytes in a stated encoding, so that what the page declares is not applied a second time.
    page = document_fromstring(html.encode(), HTMLParser(encoding="utf-8", remove_comments=True))
    title = " ".join((page.findtext("head/title") or "").split())
    _resolve_links(page, url)
    text = trafilatura.extract(
        page, output_format="markdown", include_links=True, include_tables=True, favor_recall=True
    )
    return (f"Title: {title}\n\n" if title else "") + (text or _NO_TEXT)


def _resolve_links(page: HtmlElement, url: str) -> None:
    base = page.find("head/base[@href]")
    url = url if base is None else _joined(url, base.get("href", "")) or url
    for link in page.iterfind(".//a[@href]"):
        if target := _joined(url, link.get("href", "")):
            link.set("href", target)
        else:
            del link.attrib["href"]


def _joined(base: str, reference: str) -> str:
    try:
        url = urljoin(base, reference.strip())
    except ValueError:
        return ""
    return url if url.lower().startswith(("http:", "https:", "mailto:")) else ""
