"""The kernel inside the test's process, on an event loop of its own."""

import asyncio
import os
import threading
from datetime import timedelta

from asgiref.sync import SyncToAsync
from django.utils import timezone

from agents.kernel.service import KernelService
from agents.models import Runner
from signoff.db import threads
from signoff.process import services

# tests/kernel/test_faults.py breaks each of these. Any other commit fails the test that makes it.
COMMITS = [
    "start_session",
    "post_message",
    "post_result",
    "withdraw_message",
    "cancel_turn",
    "retry_turn",
    "cancel_task",
    "request_compaction",
    "set_profile",
    "change_shares",
    "update_session",
    "delete_session",
    "store_title",
    "cast_vote",
    "edit_approval",
    "decide_top_up",
    "wake_held",
    "answer_question",
    "acknowledge_unknown",
    "claim",
    "renew",
    "extend",
    "survey",
    "hand_back",
    "fail",
    "save_draft",
    "save_output",
    "ask_during_call",
    "advance",
    "record_reply",
    "record_results",
    "record_failure",
    "record_model_error",
    "record_summary",
    "find_summary",
    "store_summary",
    "store_usage",
    "check_spending",
    "store_description",
    "report_images",
    "stand_back",
]


class Kernel:
    def __enter__(self):
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, name="kernel", daemon=True)
        self._thread.start()
        _run_async_views_on(self.loop)
        self.service = None
        self.call(services.start_services(run_turns=False))
        self.start()
        return self

    def __exit__(self, *exception):
        _run_async_views_on(None)
        self.crash()
        self.call(services.stop_services())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(60)

    def start(self):
        self.service = KernelService()
        self.call(self.service.start())

    def stop(self):
        """As on SIGTERM."""
        self.call(self.service.stop())

    def crash(self):
        """Nothing is released or recorded. Transactions that had begun run to their end."""
        self.call(self.service.abandon())
        threads.WRITERS.close()
        threads.KEEPER.close()

    def restart(self):
        """Crash, let the leases run out, and start again."""
        self.crash()
        expire_leases()
        self.start()


def _run_async_views_on(loop):
    """As in a server. On a loop of its own, a view that this thread calls would hear no push."""
    SyncToAsync.threadlocal.main_event_loop = loop
    SyncToAsync.threadlocal.main_event_loop_pid = os.getpid()


def expire_leases():
    held = Runner.objects.exclude(holder="")
    held.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
