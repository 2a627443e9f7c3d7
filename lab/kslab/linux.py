"""The namespace and mount calls that Python's `os` lacks."""

import ctypes
import os
import platform
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from .common import LabError, say

NEW_MOUNT = 0x00020000
NEW_CGROUP = 0x02000000
NEW_UTS = 0x04000000
NEW_IPC = 0x08000000
NEW_USER = 0x10000000
NEW_PID = 0x20000000
NEW_NET = 0x40000000

READ_ONLY = 0x1
NO_SUID_DEV_EXEC = 0x2 | 0x4 | 0x8
BIND = 0x1000
RECURSIVE = 0x4000
PRIVATE = 0x40000
SHARED = 0x100000

_DETACH = 2
_SET_PARENT_DEATH_SIGNAL = 1
_SET_SECURE_BITS = 28
_NO_SETUID_FIXUP = 4
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}

_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int, what: str) -> None:
    if result != 0:
        raise LabError(f"{what}: {os.strerror(ctypes.get_errno())}")


def unshare(namespaces: int) -> None:
    _check(_libc.unshare(namespaces), "cannot make namespaces")


def enter(namespace: Path) -> None:
    with open(namespace) as file:
        _check(_libc.setns(file.fileno(), 0), f"cannot enter {namespace}")


def mount(
    source: str | Path, target: str | Path, kind: str = "", flags: int = 0, options: str = ""
) -> None:
    paths = os.fsencode(source), os.fsencode(target)
    result = _libc.mount(*paths, kind.encode(), ctypes.c_ulong(flags), options.encode() or None)
    _check(result, f"cannot mount {source} on {target}")


def bind(source: str | Path, target: str | Path) -> None:
    mount(source, target, flags=BIND | RECURSIVE)


def private_mounts() -> None:
    """From here on, this process's mounts are invisible to the machine."""
    unshare(NEW_MOUNT)
    mount("none", "/", flags=PRIVATE | RECURSIVE)


def pivot_into(folder: Path) -> None:
    """Makes a mount point the root, and lets go of the machine's files."""
    os.chdir(folder)
    _check(_libc.syscall(_PIVOT_ROOT[platform.machine()], b".", b"."), "pivot_root")
    _check(_libc.umount2(b".", _DETACH), "cannot detach the old root")
    os.chdir("/")


def signal_when_parent_dies(number: int) -> None:
    _check(_libc.prctl(_SET_PARENT_DEATH_SIGNAL, number, 0, 0, 0), "prctl")


def keep_capabilities() -> None:
    _check(_libc.prctl(_SET_SECURE_BITS, _NO_SETUID_FIXUP, 0, 0, 0), "prctl")


def machine_pid() -> int:
    """This process's id in the machine's /proc, whatever PID namespace it is in."""
    return int(os.readlink("/proc/self"))


def fork(child: Callable[[], int]) -> int:
    """Runs `child` in a new process that exits with its result, and returns the id."""
    pid = os.fork()
    if pid != 0:
        return pid
    status = 1
    try:
        status = child()
    except LabError as error:
        say(str(error))
    except Exception:  # noqa: BLE001 - nothing may unwind into the parent's code
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(status)


def execute(command: list[str], environment: dict[str, str]) -> NoReturn:
    # Python ignores these signals, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        raise LabError(f"cannot run {command[0]}: {error.strerror}") from error
