"""From a prompt to a reply: retries, rewordings and fallbacks."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.providers import quirks
from agents.providers.attempt import Failed, ask
from agents.providers.sight import Viewer
from agents.providers.types import Endpoint, Failure, Listener, Prompt, Reply, Retry


@dataclass(frozen=True, slots=True)
class RetryPolicy:
    """Each count is per model and per call of ``complete``."""

    retries: int = 4
    first_wait_seconds: float = 1
    longest_wait_seconds: float = 30
    # A server that asks for more patience than this is given up for the next model.
    longest_retry_after_seconds: float = 60
    auth_waits_seconds: tuple[float, ...] = (1, 2, 4)
    rewordings: int = 6


POLICY = RetryPolicy()

# The failures that another wording of the request can cure. Template errors come as HTTP 500.
_REWORDABLE = (Failure.BAD_REQUEST, Failure.OVERFLOW, Failure.OVERLOADED)


async def complete(
    endpoints: Sequence[Endpoint],
    prompt: Prompt,
    listener: Listener,
    *,
    policy: RetryPolicy | None = None,
    viewer: Viewer | None = None,
) -> Reply:
    """Ask the first endpoint, and the others in turn if it fails. Raises the last ``ModelError``.

    An overflow is raised at once, since the caller can compact and another model cannot.
    """
    policy = policy or POLICY
    tries, fallbacks = _Tries(endpoints[0], policy), list(endpoints[1:])
    while True:
        shown = await viewer.show(prompt, tries.endpoint) if viewer else prompt
        outcome = await ask(tries.endpoint, shown, tries.dialect, listener)
        if isinstance(outcome, Reply):
            if tries.rewordings:
                quirks.remember(tries.endpoint, tries.dialect)
            return outcome
        wait = tries.next_wait(outcome, viewer)
        if wait is None:
            if not fallbacks or outcome.error.code is Failure.OVERFLOW:
                await listener.on_failure(outcome.attempt, outcome.error, None)
                raise outcome.error
            tries, wait = _Tries(fallbacks.pop(0), policy), 0
        await listener.on_failure(outcome.attempt, outcome.error, Retry(tries.endpoint, wait))
        await asyncio.sleep(wait)
        await tries.renew_key()


class _Tries:
    """What has been tried with one model, and what is left to try."""

    def __init__(self, endpoint: Endpoint, policy: RetryPolicy) -> None:
        self.endpoint = endpoint
        self.dialect = quirks.dialect_of(endpoint)
        self.rewordings = 0
        self._policy = policy
        self._retries = 0
        self._bad_keys = 0

    def next_wait(self, failed: Failed, viewer: Viewer | None) -> float | None:
        """Seconds until this model is asked again, or ``None`` to give it up."""
        if failed.complaint and failed.complaint.is_bad_key:
            self._bad_keys += 1
            waits = self._policy.auth_waits_seconds
            return waits[self._bad_keys - 1] if self._bad_keys <= len(waits) else None
        # Any other answer ends an incident with the key.
        self._bad_keys = 0
        return 0 if self._reword(failed, viewer) else self._back_off(failed)

    async def renew_key(self) -> None:
        if self._bad_keys and self.endpoint.reread_key:
            self.endpoint = replace(self.endpoint, api_key=await self.endpoint.reread_key())

    def _reword(self, failed: Failed, viewer: Viewer | None) -> bool:
        spent = self.rewordings >= self._policy.rewordings
        if spent or not failed.complaint or failed.error.code not in _REWORDABLE:
            return False
        if dialect := quirks.adapt(self.endpoint, self.dialect, failed.complaint):
            self.dialect = dialect
        elif not (viewer and viewer.heed(self.endpoint, failed.complaint)):
            return False
        self.rewordings += 1
        return True

    def _back_off(self, failed: Failed) -> float | None:
        policy, asked = self._policy, failed.error.retry_after_seconds or 0
        if not failed.error.retryable or self._retries >= policy.retries:
            return None
        if asked > policy.longest_retry_after_seconds:
            return None
        ceiling = min(policy.first_wait_seconds * 2.0**self._retries, policy.longest_wait_seconds)
        self._retries += 1
        # The jitter comes on top of Retry-After too, or all who were told it return together.
        return max(asked, ceiling / 2) + random.uniform(0, ceiling / 2)
