from signoff.celery import app
from signoff.outbox import wakeups


@app.task(name="signoff.deliver")
def deliver(outbox: str) -> None:
    """Hand the outbox to this process's event loop, so that no receiver holds a thread."""
    wakeups.receive(outbox)
