"""The wrapper patches the kernel from outside, so a change there could leave it without effect."""

import asyncio
from datetime import timedelta
from uuid import UUID

import pytest
from django.utils import timezone

from agents.kernel.lease import Lease, LeaseLost
from agents.kernel.recovery import claim
from agents.models import Runner
from benchmarks.chaos.unfenced import without_fence


def test_only_without_the_fence_does_a_former_holder_write(world):
    chat = world.chat()
    world.kernel.crash()

    def take_over(name):
        past = timezone.now() - timedelta(seconds=1)
        Runner.objects.filter(id=chat.id).update(holder="gone", lease_expires_at=past)
        return Lease(claim(UUID(chat.id), name, skip_locked=False), 0, lambda: None)

    former = take_over("former")
    take_over("present")
    before = Runner.objects.get(id=chat.id).lease_expires_at

    with pytest.raises(LeaseLost):
        asyncio.run(former.commit(former.extend))
    with without_fence():
        asyncio.run(former.commit(former.extend))
    assert Runner.objects.get(id=chat.id).lease_expires_at != before
