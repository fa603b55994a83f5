"""OpenAI's web search: an item of its own in Responses, and annotations in both formats.

The item is not sent back. It holds no results, and its id names something that was not stored.
"""

from agents.providers.draft import Draft
from agents.providers.sse import Event

TOOL = {"type": "web_search"}
SOURCES = "web_search_call.action.sources"


def read_call(draft: Draft, item: Event, *, whole: bool) -> None:
    """Its very start counts as a search, and as progress."""
    log, action = draft.search_log, item.get("action") or {}
    draft.written += 1 + len(str(action))
    for query in action.get("queries") or [action.get("query")]:
        log.asked(query)
    for page in (action, *(action.get("sources") or ())):
        log.found(page.get("url"))
    if item.get("status") == "failed":
        log.failed("failed")
    elif whole and action.get("type", "search") == "search":
        # Opening a page, or looking within one, has no fee.
        log.billed += 1


def read_annotations(draft: Draft, annotations: list[Event] | None) -> None:
    for annotation in annotations or ():
        if annotation.get("type") == "url_citation":
            # Chat Completions nests what Responses has flat.
            citation = annotation.get("url_citation") or annotation
            draft.search_log.found(citation.get("url"), citation.get("title"), cited=True)
