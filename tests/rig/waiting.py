import inspect
import time


def wait_for(condition, timeout=20, *, what=None):
    """Return the first true value of ``condition()``, or fail when the time is up."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s for {what or _source(condition)}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return value


def _source(condition):
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)
