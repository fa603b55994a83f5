import inspect
import time

REST_PER_WORK = 8


def wait_for(condition, timeout=20, *, what=None):
    """Return the first true value of ``condition()``, or fail when the time is up."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while True:
        started = time.thread_time()
        if value := condition():
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s for {what or _source(condition)}")
        # A costly condition is asked less often: it competes with the work that it waits for.
        cost = time.thread_time() - started
        time.sleep(max(pause, min(cost * REST_PER_WORK, 0.1)))
        pause = min(pause * 1.5, 0.05)


def _source(condition):
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)
