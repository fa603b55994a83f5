"""Ending a socket or a stream as soon as its caller may no longer have it.

A push says only whose access may have changed. Each of their connections then asks the database
what it asked when it opened.
"""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session as SignIn
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from signoff.accounts.models import ApiToken, Member, User
from signoff.db import threads
from signoff.push import Feed, Push, Subscription

T = TypeVar("T")

# Should a push be lost, nothing is sent on the strength of a check that is older than this.
RECHECK_SECONDS = 30.0


def _memberships(user_ids: list[str]) -> dict[str, Push]:
    """Covers changes made by a command, which pushes nothing."""
    found: dict[str, Push] = {key: {} for key in user_ids}
    members = Member.objects.filter(user__in=map(UUID, user_ids), user__is_active=True)
    for user_id, member_id, role in members.values_list("user", "id", "role"):
        found[user_id.hex][member_id.hex] = role
    return found


ACCESS = Feed("access", check=_memberships)


def recheck_after_commit(*user_ids: UUID) -> None:
    def publish() -> None:
        for user_id in user_ids:
            ACCESS.publish(user_id, {})

    transaction.on_commit(publish)


async def forward_while_allowed(
    stream: AsyncGenerator[T],
    send: Callable[[T], Awaitable[object]],
    user_id: UUID,
    check: Callable[[], object],
    *,
    until: datetime | None = None,
) -> None:
    """End with the ``Problem`` that ``check`` raises on a database thread.

    It is also asked at ``until``, when the caller's token expires.
    """
    with ACCESS.subscribe(user_id) as subscription:
        guard = _Guard(subscription, check)
        tasks = [asyncio.create_task(job) for job in (guard.watch(), guard.forward(stream, send))]
        if until:
            tasks.append(asyncio.create_task(guard.insist_from(until)))
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        ended.pop().result()


class _Guard:
    def __init__(self, subscription: Subscription, check: Callable[[], object]) -> None:
        self._subscription = subscription
        self._check = check
        self._allowed = asyncio.Event()
        self._due_at = 0.0

    async def watch(self) -> None:
        while True:  # The first check covers the time before the subscription.
            await threads.read(self._check)
            # Sockets that opened together, as after a restart, are not all checked together.
            self._due_at = time.monotonic() + RECHECK_SECONDS * random.uniform(0.5, 1)
            self._allowed.set()
            await self._subscription.take()
            self._allowed.clear()

    async def insist_from(self, moment: datetime) -> None:
        while True:  # The loop's clock may run ahead of the calendar's.
            await asyncio.sleep(max((moment - timezone.now()).total_seconds(), 0.05))
            self._subscription.put({})

    async def forward(
        self, stream: AsyncGenerator[T], send: Callable[[T], Awaitable[object]]
    ) -> None:
        async with aclosing(stream):
            async for item in stream:
                if self._allowed.is_set() and time.monotonic() >= self._due_at:
                    self._allowed.clear()
                    self._subscription.put({})
                await self._allowed.wait()
                await send(item)


@receiver([post_save, post_delete], sender=Member)
def _member_changed(instance: Member, **_: Any) -> None:
    recheck_after_commit(instance.user_id)


@receiver(post_save, sender=User)
def _user_changed(instance: User, update_fields: Any, **_: Any) -> None:
    """A new password ends their other sign-ins."""
    if update_fields != {"last_login"}:
        recheck_after_commit(instance.id)


@receiver(post_delete, sender=ApiToken)
def _token_revoked(instance: ApiToken, **_: Any) -> None:
    with suppress(Member.DoesNotExist):
        recheck_after_commit(instance.member.user_id)


@receiver(post_delete, sender=SignIn)
def _signed_out(instance: SignIn, **_: Any) -> None:
    """Django's own signal comes too early, while the cookie is still good."""
    if user_id := instance.get_decoded().get(SESSION_KEY):
        recheck_after_commit(UUID(user_id))
