"""What a command can see and change, as arguments for bubblewrap."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.conf import settings

from agents.workspaces.paths import MOUNT_POINT, SHARED
from agents.workspaces.places import Workspace
from signoff.doctor.findings import quote

SKILLS = "/skills"
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "PYTHONUNBUFFERED": "1",
}

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL"),  # Started by root, it would keep its capabilities.
    *("--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
)
_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# The rest of /etc may hold secrets.
_CONFIGURATION = (
    *("alternatives", "ld.so.cache", "localtime", "os-release", "nsswitch.conf", "protocols"),
    *("services", "mime.types", "fonts", "perl", "python3*", "java*", "R", "ImageMagick*"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/tls/certs"),
    *("pki/ca-trust", "crypto-policies"),
)
# Where applications and their configuration are put under /usr.
_NOT_PROGRAMS = ("/usr/src", "/usr/etc", "/usr/local/etc", "/usr/local/src", "/usr/local/var")
_OWN_ETC = Path(__file__).with_name("etc")
_PROBE_SECONDS = 8


class NoSandbox(Exception):
    """The message says how to get one."""


@cache  # A failure is not cached, so installing it is enough.
def find_sandbox() -> str:
    """Return the path of a bubblewrap that works. Raises ``NoSandbox``."""
    program = shutil.which("bwrap")
    if program is None:
        raise NoSandbox("bubblewrap is missing. Install the bubblewrap package to have a sandbox.")
    if fault := _fault_of(program):
        raise NoSandbox(
            f"bubblewrap does not work here ({fault}). It needs version 0.8 or newer, bash, and a "
            "kernel and container that allow user namespaces. On Ubuntu 24.04 and later, that "
            "takes an AppArmor profile for bwrap."
        )
    return program


def sandbox_fault() -> str:
    """Why the shell is off, if it is."""
    try:
        if settings.SHELL_SANDBOX:
            find_sandbox()
    except NoSandbox as error:
        return str(error)
    return ""


def sandbox_for(workspace: Workspace, skills: Mapping[str, Path], *, network: bool) -> list[str]:
    """Blocks. The command's own words go after these."""
    shared = f"{MOUNT_POINT}/{SHARED}"
    words = [find_sandbox(), *_system(network=network), "--bind", str(workspace.home), MOUNT_POINT]
    # Even with no folder in it. A mount point cannot be swapped for a link, which bubblewrap
    # would follow as it sets up the next sandbox.
    words += ["--tmpfs", shared]
    for mount in workspace.mounts:
        bind = "--bind" if mount.writable and workspace.room_bytes(mount.title) else "--ro-bind"
        words += [bind, str(mount.path), f"{shared}/{mount.name}"]
    for name, folder in skills.items():
        words += ["--ro-bind", str(folder), f"{SKILLS}/{name}"]
    return [*words, "--remount-ro", shared, "--remount-ro", "/", "--chdir", MOUNT_POINT]


def _system(*, network: bool) -> list[str]:
    shown = [
        *map(Path, _PROGRAMS),
        *(p for name in _CONFIGURATION for p in Path("/etc").glob(name)),
    ]
    words = [*_ISOLATION, *(["--share-net"] if network else [])]
    for path in shown:
        words += ["--ro-bind-try", str(path), str(path)]
    for place in _secrets_in(shown):
        words += ["--tmpfs", place, "--remount-ro", place]
    for name in ("passwd", "group", "hosts"):
        words += ["--ro-bind", str(_OWN_ETC / name), f"/etc/{name}"]
    if network:
        words += ["--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf"]
    # Root needs no capability to change the kernel's settings there.
    words += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm"):
        words += ["--size", str(settings.LIMITS.shell_tmp_bytes), "--tmpfs", scratch]
    return [*words, "--remount-ro", "/dev"]


def _secrets_in(shown: list[Path]) -> list[str]:
    """Each name under which the sandbox would see one. /lib and /usr/lib may be the same folder."""
    real = {path: path.resolve() for path in shown}
    places = {
        path / secret.relative_to(source)
        for secret in _secret_folders()
        for path, source in real.items()
        if secret.is_relative_to(source)
    }
    return sorted(str(place) for place in places if places.isdisjoint(place.parents))


def _secret_folders() -> Iterator[Path]:
    data = Path(settings.DATA_DIR)
    folders = [data, *data.glob("*"), *map(Path, _NOT_PROGRAMS)]
    with suppress(OSError, RuntimeError):
        # A service's own folders, unless they are ones like /usr/bin or /usr/local/lib.
        own = (Path.home().resolve(), Path.cwd())
        folders += [path for path in own if len(path.parts) > 2 and not _holds_programs(path)]
    return (folder.resolve() for folder in folders if os.path.isdir(folder))


def _holds_programs(path: Path) -> bool:
    names = ("local", "bin", "sbin", "lib", "lib64", "libexec", "share")
    return path.name in names and path.parent.name in ("usr", "local")


def _fault_of(program: str) -> str:
    command = [program, *_system(network=False), "--remount-ro", "/", "bash", "-c", ":"]
    try:
        done = subprocess.run(
            command, env=ENVIRONMENT, capture_output=True, errors="replace", timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"no end within {_PROBE_SECONDS} s"
    except OSError as error:
        return quote(error)
    return quote(done.stderr or f"exit status {done.returncode}") if done.returncode else ""
