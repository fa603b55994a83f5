"""Celery's tasks. For an agent's background work, see ``agents.kernel.tasks``."""

from uuid import UUID

from agents.kernel import wakeups
from signoff.celery import app


@app.task(name="agents.wake")
def wake(runner_id: str) -> None:
    """Hand the runner to this process's event loop and return."""
    wakeups.receive(UUID(runner_id))
