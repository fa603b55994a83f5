"""A provider's own web search, in each wire format, and the rules for sending it back."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Search:
    """It comes before an answer's text, which cites the first page."""

    query: str
    # Pairs of address and title.
    pages: tuple = ()
    error: str = ""
    id: str = "srvtoolu_1"
    # Anthropic's alone: a reply may hold only the "use" or only the "result".
    blocks: tuple = ("use", "result")


def annotations(search):
    cited = search.pages[:1] if search else ()
    place = {"start_index": 0, "end_index": 1}
    return [{"type": "url_citation", "url": url, "title": title, **place} for url, title in cited]


def responses_item(search):
    sources = [{"type": "url", "url": url} for url, _ in search.pages]
    action = {"type": "search", "queries": [search.query], "sources": sources}
    return {"status": "failed" if search.error else "completed", "action": action}


def anthropic_blocks(search):
    if "use" in search.blocks:
        given = json.dumps({"query": search.query})
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in (given[:5], given[5:])]
        yield (
            {"type": "server_tool_use", "id": search.id, "name": "web_search", "input": {}},
            deltas,
        )
    if "result" in search.blocks:
        content = [
            {"type": "web_search_result", "url": url, "title": title, "encrypted_content": "sealed"}
            for url, title in search.pages
        ]
        if search.error:
            content = {"type": "web_search_tool_result_error", "error_code": search.error}
        yield {"type": "web_search_tool_result", "tool_use_id": search.id, "content": content}, []


def anthropic_citations(search):
    for cited in annotations(search):
        citation = {"url": cited["url"], "title": cited["title"], "cited_text": "…"}
        citation |= {"type": "web_search_result_location", "encrypted_index": "sealed"}
        yield {"type": "citations_delta", "citation": citation}


def anthropic_violations(body):
    waiting, found = set(), set()
    offered = any(tool.get("type", "").startswith("web_search") for tool in body.get("tools", []))
    for message in body["messages"]:
        for block in message["content"] if isinstance(message["content"], list) else [{}]:
            if message["role"] == "user" and block.get("type") != "tool_result" and waiting:
                yield "a search was found without a corresponding web_search_tool_result block"
            if block.get("type") == "server_tool_use":
                waiting.add(block["id"])
                if not offered:
                    yield "the history has a search, and none is offered"
            elif block.get("type") == "web_search_tool_result":
                if block["tool_use_id"] not in waiting:
                    yield "a search result has no use"
                waiting.discard(block["tool_use_id"])
                if isinstance(block["content"], list):
                    found |= {result["url"] for result in block["content"]}
            if any(citation["url"] not in found for citation in block.get("citations", ())):
                yield "a citation has no result"
