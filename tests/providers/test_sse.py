import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.providers import sse


def parse(*chunks):
    parser = sse.EventParser()
    return [*(event for chunk in chunks for event in parser.feed(chunk)), *parser.close()]


@settings(deadline=None)
@given(
    texts=st.lists(st.text(), max_size=4),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    indent=st.sampled_from([None, 1]),
    start=st.sampled_from(["", "\ufeff", ": hello\n", "retry: 5\n\n"]),
    size=st.integers(1, 40),
)
def test_events_are_the_same_however_they_are_laid_out_and_split(
    texts, newline, indent, start, size
):
    events = [{"text": text} for text in texts]
    lines = []
    for event in events:
        written = json.dumps(event, ensure_ascii=False, indent=indent)
        lines += [*(f"data: {line}" for line in written.split("\n")), ""]
    data = (start + newline.join(lines)).encode()

    assert parse(*(data[at : at + size] for at in range(0, len(data), size))) == events


def test_bytes_that_arrive_one_at_a_time_make_whole_characters():
    data = 'data: {"text": "é😀\u2028"}\r\n\r\n'.encode()

    assert parse(*(bytes([byte]) for byte in data)) == [{"text": "é😀\u2028"}]


def test_blank_lines_and_the_space_after_the_colon_may_be_missing():
    *events, last = parse(b'data:{"a":1}\ndata:{"a":2}\ndata:[DONE]')

    assert events == [{"a": 1}, {"a": 2}]
    assert last is sse.DONE


def test_data_that_is_no_object_is_a_keep_alive():
    assert parse(b"data:\n\ndata: ping\n\ndata: null\n\n") == []


def test_bad_utf_8_is_replaced():
    assert parse(b'data: {"a": "x\xffy"}\n\n') == [{"a": "x\ufffdy"}]


@pytest.mark.parametrize("data", [b'{"a": "cut', b"[" * 100_000], ids=["cut", "deep"])
def test_damaged_json_is_an_error_not_a_gap(data):
    with pytest.raises(ValueError, match=r"Unterminated|nested"):
        parse(b"data: " + data + b"\n\n")


@pytest.mark.parametrize("filler", [b"x" * 100, b"x\ndata: " * 20], ids=["line", "lines"])
def test_an_event_has_a_largest_size(monkeypatch, filler):
    monkeypatch.setattr(sse, "EVENT_BYTES", 1000)

    with pytest.raises(ValueError, match="longer than"):
        parse(b"data: ", *[filler] * 100)
