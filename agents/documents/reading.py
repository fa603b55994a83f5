"""Runs a parser in a child process, and remembers what it found."""

import asyncio
import subprocess
import sys
import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

from agents.documents.formats import MAX_BYTES, MAX_CHARACTERS, DocumentError

READ_SECONDS = 40
CHECK_SECONDS = 10
# The child's exit status when its output is the reason why the file cannot be read.
REFUSED = 3

_REMEMBERED_FILES = 64
_REMEMBERED_CHARACTERS = 4 * MAX_CHARACTERS

# Their sizes bound the memory that parsers take together. An upload waits for no long reading.
_readers = ThreadPoolExecutor(2, thread_name_prefix="documents")
_checkers = threading.BoundedSemaphore(2)
_texts: OrderedDict[bytes, str] = OrderedDict()
_lock = threading.Lock()


async def read_document(data: bytes, name: str) -> str:
    """The file's text, or a ``DocumentError``. Reading the same bytes again costs only a hash."""
    digest = await asyncio.to_thread(lambda: sha256(data).digest())
    if (text := _recall(digest)) is not None:
        return text
    return await asyncio.wrap_future(_readers.submit(_read, digest, data, name))


def check_document(data: bytes, name: str) -> None:
    """Raise a ``DocumentError`` if the file does not open. It blocks, and reads only the start.

    In a crowd it may go unchecked. Whoever reads it later is told the cause all the same.
    """
    if _checkers.acquire(timeout=CHECK_SECONDS):
        try:
            _parse(data, name, CHECK_SECONDS, "check")
        finally:
            _checkers.release()


async def read_html(html: str, url: str) -> str:
    """A page's title and main content as Markdown, with links resolved against ``url``."""
    data = f"{url}\n{html}".encode(errors="replace")
    job = _readers.submit(_parse, data, "The page", READ_SECONDS, "html")
    return await asyncio.wrap_future(job)


def _read(digest: bytes, data: bytes, name: str) -> str:
    # Another call may have read it while this one stood in the queue.
    if (text := _recall(digest)) is None:
        text = _parse(data, name, READ_SECONDS, "read")
        _remember(digest, text)
    return text


def _parse(data: bytes, name: str, seconds: int, job: str) -> str:
    if len(data) > MAX_BYTES:
        raise DocumentError(f"{name} is larger than {MAX_BYTES // 10**6} MB.")
    command = [sys.executable, "-P", "-m", "agents.documents.child", job, str(seconds)]
    # None of the site's secrets go to a process that parses what strangers wrote.
    environment = {"PYTHONPATH": ":".join(filter(None, sys.path))}
    try:
        done = subprocess.run(
            command,
            input=data,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise DocumentError(f"{name} takes more than {seconds} seconds to read.") from None
    text = done.stdout.decode(errors="replace")
    if done.returncode == REFUSED:
        raise DocumentError(f"{name} {text}")
    if done.returncode:
        raise DocumentError(f"{name} is damaged, or unpacks to more than fits in memory.")
    return text


def _recall(digest: bytes) -> str | None:
    with _lock:
        if digest in _texts:
            _texts.move_to_end(digest)
        return _texts.get(digest)


def _remember(digest: bytes, text: str) -> None:
    with _lock:
        _texts[digest] = text
        while (
            len(_texts) > _REMEMBERED_FILES
            or sum(map(len, _texts.values())) > _REMEMBERED_CHARACTERS
        ):
            _texts.popitem(last=False)
