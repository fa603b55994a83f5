"""A provider's own web search: what a reply tells of it, in any wire format."""

from urllib.parse import urlsplit

from agents.providers.address import host_of
from agents.providers.types import Api, Search, Source
from signoff.network.outbound import names_private_address
from signoff.text import clean_text, shorten

# What providers call the tool, and the source of untrusted content that a session is marked with.
WEB_SEARCH = "web_search"

MAX_ENTRIES = 100
_URL_CHARACTERS = 2000
_TEXT_CHARACTERS = 300


class SearchLog:
    """Pages write the titles and addresses, so each is checked and cut to size."""

    def __init__(self) -> None:
        self.billed = 0
        self._queries: list[str] = []
        self._errors: list[str] = []
        self._sources: dict[str, Source] = {}

    def asked(self, query: object) -> None:
        _append(self._queries, query)

    def failed(self, error: object) -> None:
        _append(self._errors, error)

    def found(self, url: object, title: object = "", *, cited: bool = False) -> None:
        if not isinstance(url, str) or not _is_safe_link(url):
            return
        # There is room for what the answer cites, however much was found before.
        if url in self._sources or len(self._sources) < MAX_ENTRIES * (2 if cited else 1):
            source = self._sources.setdefault(url, Source(url=url, title="", cited=False))
            source["title"] = source["title"] or _one_line(title)
            source["cited"] |= cited

    def finished(self) -> Search:
        sources = sorted(self._sources.values(), key=lambda source: not source["cited"])
        return Search(queries=self._queries, sources=sources, errors=self._errors)


def doubt_about_search(api: Api, base_url: str, model: str) -> str:
    """Why the model may be unable to search, as the rest of a sentence about it. Else ""."""
    if api is Api.DEMO:
        return "has no web search."
    if api is Api.OPENAI_CHAT and "search" not in model:
        advice = " Give it the api openai-responses." if "openai" in host_of(base_url) else ""
        return (
            "uses Chat Completions, where only special search models can search. "
            f"Others refuse every request, or ignore the setting.{advice}"
        )
    if names_private_address(base_url):
        return "is on a local server, which is unlikely to have a web search."
    return ""


def _append(texts: list[str], text: object) -> None:
    if (line := _one_line(text)) and line not in texts and len(texts) < MAX_ENTRIES:
        texts.append(line)


def _one_line(text: object) -> str:
    words = clean_text(text).split() if isinstance(text, str) else ()
    return shorten(" ".join(words), _TEXT_CHARACTERS)


def _is_safe_link(url: str) -> bool:
    """Whether it is a web address in which a browser finds the same host as a reader does."""
    if len(url) > _URL_CHARACTERS or not url.isprintable():
        return False
    try:
        host = urlsplit(url).netloc
    except ValueError:
        return False
    is_plain = bool(host) and not set(host) & set("@\\ ")
    return is_plain and url.startswith(("https://", "http://"))
