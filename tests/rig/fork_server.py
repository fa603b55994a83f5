"""A program that imports the libraries once, and forks a real ``signoff`` process on request.

It imports nothing of the product and reads no settings, so each child starts the product itself.
Its standard input is a socket, and each message on that is the descriptors of one request.
"""

import gc
import importlib
import json
import os
import runpy
import socket
import sys
import threading
from contextlib import suppress

LIBRARIES = """
    aiohttp.web aiosmtplib asgiref.sync autobahn.twisted.websocket cel celery.app.base
    celery.worker cronsim cryptography.fernet django.contrib.auth.hashers django.core.asgi
    django.core.mail django.core.management.commands.migrate django.db.backends.postgresql.base
    django.db.backends.sqlite3.base django.db.models django.forms django.template.defaulttags
    django.test.signals django.views.generic environ fido2.server fido2.webauthn genai_prices.data
    httpx2 jsonschema_rs kombu.transport.redis markdown markdown_it nh3 orjson pathspec
    platformdirs prometheus_client psycopg_pool pydantic.fields pydantic.main
    pydantic.type_adapter pygments.lexers redis.asyncio requests ruamel.yaml standardwebhooks
    twisted.internet.asyncioreactor twisted.internet.endpoints twisted.web.http yaml
""".split()  # noqa: SIM905


def import_libraries():
    gc.disable()
    for name in LIBRARIES:
        importlib.import_module(name)
    # Children would share a reactor's descriptors, and would not have the threads.
    assert "twisted.internet.reactor" not in sys.modules
    assert threading.active_count() == 1
    gc.freeze()
    gc.enable()


def cheapen_passwords():
    """A hash names its own cost, so those of other processes are still checked in full."""
    from django.contrib.auth.hashers import PBKDF2PasswordHasher

    PBKDF2PasswordHasher.iterations = 1


def fork_on_request():
    """Return only in a child, with its descriptors. The server ends with its client."""
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 4)[1]:
            if os.fork() == 0:
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def report_on_child(channel):
    """Fork again and return in the child. The parent stays to pass on the exit status."""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with suppress(OSError):
            channel.send(b"%d" % status)
        os._exit(0)
    os.setsid()
    channel.send(b"%d" % os.getpid())


def become(command, cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


def main():
    import_libraries()
    cheapen_passwords()
    reports, *streams = fork_on_request()
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with socket.socket(fileno=reports) as channel:
        request = json.loads(channel.recv(2**20))
        report_on_child(channel)
    stacks = runpy.run_path(os.path.join(os.path.dirname(__file__), "stacks.py"))
    stacks["give_threads_room"]()
    stacks["with_room"](lambda: become(**request))


if __name__ == "__main__":
    main()
