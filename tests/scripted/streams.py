"""An ``Answer`` as the events of each wire format."""

import re

from tests.scripted import searches

# Marks the place in a stream where a hold, a cut or an error acts.
HALF_WAY = object()


def events(api, answer, ids):
    render = {"openai-chat": _chat, "openai-responses": _responses, "anthropic": _anthropic}[api]
    return render(answer, [(id, *call) for id, call in zip(ids, answer.calls, strict=True)])


def error_event(api, kind):
    message = "Scripted failure in mid-stream."
    if api == "openai-responses":
        error = {"code": kind, "message": message}
        return {"type": "response.failed", "response": {"status": "failed", "error": error}}
    event = {"error": {"type": kind, "message": message}}
    return {"type": "error", **event} if api == "anthropic" else event


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _words(text, event):
    first, second = (re.findall(r"\s*\S+|\s+", half) for half in _halves(text))
    yield from map(event, first)
    if text:
        yield HALF_WAY
    yield from map(event, second)


def _chat(answer, calls):
    def chunk(finish_reason=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {"object": "chat.completion.chunk", "choices": [choice]}

    yield chunk(role="assistant", content="")
    if answer.reasoning:
        yield chunk(reasoning_content=answer.reasoning)
    yield from _words(answer.text, lambda word: chunk(content=word))
    for cited in searches.annotations(answer.search):
        yield chunk(annotations=[{"type": cited.pop("type"), "url_citation": cited}])
    for index, (id, name, arguments) in enumerate(calls):
        function = {"name": name, "arguments": ""}
        yield chunk(
            tool_calls=[{"index": index, "id": id, "type": "function", "function": function}]
        )
        for half in _halves(arguments):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": half}}])
    if not answer.text:
        yield HALF_WAY
    if answer.refusal is not None:
        yield chunk("stop", refusal=answer.refusal) if answer.refusal else chunk("content_filter")
    else:
        yield chunk("length" if answer.stop == "length" else "tool_calls" if calls else "stop")
    if answer.usage:
        prompt, completion, cached = answer.usage
        usage = {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "prompt_tokens_details": {"cached_tokens": cached},
        }
        yield {"object": "chat.completion.chunk", "choices": [], "usage": usage}
    yield "[DONE]"


def _responses(answer, calls):
    output = []

    def stream_item(start, end, deltas):
        item = {"id": f"item_{len(output)}", **start}
        place = {"output_index": len(output)}
        yield {"type": "response.output_item.added", "item": item, **place}
        for delta in deltas:
            yield delta if delta is HALF_WAY else {**delta, "item_id": item["id"], **place}
        output.append({**item, **end})
        yield {"type": "response.output_item.done", "item": output[-1], **place}

    def delta(kind):
        return lambda text: {"type": f"response.{kind}.delta", "delta": text}

    message = {"type": "message", "role": "assistant", "content": []}
    yield {"type": "response.created", "response": {"status": "in_progress"}}
    if answer.reasoning:
        summary = [{"type": "summary_text", "text": answer.reasoning}]
        yield from stream_item(
            {"type": "reasoning", "summary": []},
            {"summary": summary, "encrypted_content": f"sealed:{answer.reasoning}"},
            [delta("reasoning_summary_text")(answer.reasoning)],
        )
    if answer.search:
        start = {"type": "web_search_call", "status": "in_progress"}
        yield from stream_item(start, searches.responses_item(answer.search), [])
    if answer.text:
        cited = searches.annotations(answer.search)
        content = [{"type": "output_text", "text": answer.text, "annotations": cited}]
        words = _words(answer.text, delta("output_text"))
        yield from stream_item(message, {"content": content}, words)
    if answer.refusal:
        content = [{"type": "refusal", "refusal": answer.refusal}]
        yield from stream_item(message, {"content": content}, [delta("refusal")(answer.refusal)])
    for id, name, arguments in calls:
        yield from stream_item(
            {"type": "function_call", "call_id": id, "name": name, "arguments": ""},
            {"arguments": arguments},
            map(delta("function_call_arguments"), _halves(arguments)),
        )
    if not answer.text:
        yield HALF_WAY
    yield _last_response(answer, output)


def _last_response(answer, output):
    response = {"status": "completed", "output": output, "usage": None}
    if answer.stop == "length" or answer.refusal == "":
        reason = "max_output_tokens" if answer.stop == "length" else "content_filter"
        response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    if answer.usage:
        response["usage"] = {
            "input_tokens": answer.usage[0],
            "output_tokens": answer.usage[1],
            "input_tokens_details": {"cached_tokens": answer.usage[2]},
        }
    return {"type": f"response.{response['status']}", "response": response}


def _anthropic(answer, calls):
    start, end = {}, {}
    if answer.usage:
        prompt, output, cached = answer.usage
        usage = {"input_tokens": prompt - cached, "cache_read_input_tokens": cached}
        start, end = {"usage": {**usage, "output_tokens": 1}}, {"usage": {"output_tokens": output}}
        if answer.search and "result" in answer.search.blocks:
            end["usage"]["server_tool_use"] = {"web_search_requests": 1}
    yield {"type": "message_start", "message": {"role": "assistant", "content": [], **start}}
    yield {"type": "ping"}
    for index, (block, deltas) in enumerate(_anthropic_blocks(answer, calls)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            event = {"type": "content_block_delta", "index": index, "delta": delta}
            yield delta if delta is HALF_WAY else event
        yield {"type": "content_block_stop", "index": index}
    if not answer.text:
        yield HALF_WAY
    reason = "max_tokens" if answer.stop == "length" else "tool_use" if calls else "end_turn"
    delta = {"stop_reason": "pause_turn" if answer.stop == "pause" else reason}
    if answer.refusal is not None:
        details = {"type": "refusal", "explanation": answer.refusal or None}
        delta = {"stop_reason": "refusal", "stop_details": details}
    yield {"type": "message_delta", "delta": delta, **end}
    yield {"type": "message_stop"}


def _anthropic_blocks(answer, calls):
    if answer.reasoning:
        deltas = [
            {"type": "thinking_delta", "thinking": answer.reasoning},
            {"type": "signature_delta", "signature": f"sealed:{answer.reasoning}"},
        ]
        yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
    if answer.search:
        yield from searches.anthropic_blocks(answer.search)
    if answer.text:
        deltas = _words(answer.text, lambda word: {"type": "text_delta", "text": word})
        yield {"type": "text", "text": ""}, [*searches.anthropic_citations(answer.search), *deltas]
    for id, name, arguments in calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(arguments)]
        yield {"type": "tool_use", "id": id, "name": name, "input": {}}, deltas
