"""Sending a notice to a channel."""

import asyncio
import json
import os
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

from approvals.notifications import courier
from approvals.notifications.models import Channel
from approvals.notifications.wording import Notice
from signoff.outbox.dispatcher import Undelivered
from signoff.outbox.table import SEND_SECONDS

# No escape works in every service, so what any of them reads as markup gives way to its wide form.
_MARKUP = re.compile(
    r"[<>@*`~|\[\]\\#&$]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # An underscore within a word is safe.
    r"|\{(?=\{)"  # A function in a Teams card.
    r"|(?<!\d):(?=[^\s\"])|:(?=[^\s\d\"])"  # A URL or an emoji, but not a time or JSON.
)
# A service would turn a host name into a link, and might fetch it for a preview.
_DOT_IN_HOST = re.compile(r"(?<=\w)[.\u3002\uff0e\uff61](?=[^\W\d_])")
_TO_WIDE = 0xFEE0
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")


def inert(text: str) -> str:
    """Text that mentions nobody, links nowhere and formats nothing."""
    return _DOT_IN_HOST.sub("\u2024", _MARKUP.sub(lambda m: chr(ord(m[0]) + _TO_WIDE), text))


def job_for(channel: Channel, notice: Notice) -> courier.Job:
    url = channel.read_url()
    if not url and channel.url_env:
        raise Undelivered(f"{channel.url_env} is not set for the process that sends notices.")
    if not url:
        raise Undelivered("The channel has no URL.", final=True)
    lines, details = [inert(line) for line in notice.lines], [inert(d) for d in notice.details]
    # The link comes before the details, where no service's limit on length cuts it off.
    plain = [notice.link] if notice.link else []
    marked = [f"[Open in Signoff]({notice.link})"] if notice.link else []
    return courier.Job(
        url=url,
        trusted=channel.trusted,
        title=inert(notice.subject),
        text="\n".join([*lines, *plain, *details]),
        markdown="\n\n".join([*lines, *marked, *details]),
        seconds=SEND_SECONDS + 5,
    )


async def send_to_channel(channel: Channel, notice: Notice) -> None:
    await run_courier(job_for(channel, notice))


async def run_courier(job: courier.Job) -> None:
    command = sys.executable, "-P", "-m", courier.__name__
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=_environment(job["trusted"])
    )
    try:
        output, _ = await process.communicate(json.dumps(job).encode())
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode:
        raise Undelivered(f"Apprise stopped with status {process.returncode}.")
    report: courier.Report = json.loads(output)
    if report["reason"]:
        raise Undelivered(report["reason"], final=report["final"])


def _environment(trusted: bool) -> dict[str, str]:
    """An admin's URL gets none of the operator's credentials, and no proxy to hide behind."""
    path = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    if trusted:
        return {**os.environ, **path}
    kept = {name: os.environ[name] for name in _CERTIFICATE_VARIABLES if name in os.environ}
    return kept | path | {"NETRC": os.devnull, "NO_PROXY": "*"}
