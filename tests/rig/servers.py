"""PostgreSQL and Redis on loopback. The classes work outside pytest too, as context managers."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.rig.processes import Process, free_port


class MissingProgram(Exception):
    def __init__(self, program, package):
        super().__init__(f"{program} was not found: install the {package} package.")


def find_program(name, package, *, also_in=()):
    directories = os.pathsep.join([os.environ.get("PATH", ""), *map(str, also_in)])
    if found := shutil.which(name, path=directories):
        return Path(found)
    raise MissingProgram(name, package)


def or_skip(make, *arguments, **options):
    try:
        return make(*arguments, **options)
    except MissingProgram as missing:
        pytest.skip(str(missing))


class Server:
    ready_line: str
    stop_signal = signal.SIGTERM
    process: Process

    def __init__(self):
        self.port = free_port()
        # Not under pytest's directory, which only its owner may enter.
        self.directory = Path(tempfile.mkdtemp(prefix=f"signoff-{type(self).__name__.lower()}-"))
        self._options = {"cwd": self.directory, "env": {**os.environ, "LC_ALL": "C"}}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def start(self):
        self.process.start()
        self.process.wait_for_line(self.ready_line)

    def stop(self):
        self.process.stop(self.stop_signal)

    def restart(self):
        self.stop()
        self.start()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)


class Postgres(Server):
    ready_line = "ready to accept connections"
    stop_signal = signal.SIGINT  # A fast shutdown, which does not wait for clients.

    def __init__(self, *, fsync=False, **settings):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        initdb = find_program("initdb", "postgresql", also_in=debian).resolve()
        super().__init__()
        self._numbers = itertools.count(1)
        data = self.directory / "data"
        subprocess.run(
            [initdb, data, "--username=signoff", "--auth=trust", "--encoding=UTF8", "--no-sync"],
            check=True,
            stdout=subprocess.DEVNULL,
            **self._options,
        )
        command = [initdb.with_name("postgres"), "-D", data, "-h", "127.0.0.1", "-p", self.port]
        settings["fsync"] = fsync
        command += ["-k", "", *(f"--{name}={value}" for name, value in settings.items())]
        self.process = Process(command, self.directory / "log", **self._options)

    def url(self, database):
        return f"postgresql://signoff@127.0.0.1:{self.port}/{database}"

    def create_database(self, template="template0"):
        """Return the name of a new database."""
        name = f"signoff_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def drop_database(self, name):
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def execute(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None


class Redis(Server):
    """Keeps nothing on disk, so a restart empties it."""

    ready_line = "Ready to accept connections"

    def __init__(self):
        program = find_program("redis-server", "redis-server")
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = [program, "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        self.process = Process(command, self.directory / "log", **self._options)


@pytest.fixture(scope="session")
def postgres():
    """Shared by all tests: one that stops it must start it again."""
    # Tests share tables and connections. A vacuum would change their plans at any moment, and
    # a connection that is reset returns to the server's time zone.
    with or_skip(Postgres, autovacuum=False, timezone="UTC") as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    """Shared by all tests: one that stops it must start it again."""
    with or_skip(Redis) as server:
        yield server
