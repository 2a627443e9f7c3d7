"""Runs a program on a root folder as that folder's root, who is nobody on the machine.

Packages' scripts take the kernel and PID 1 for theirs: they signal, load and reload.
"""

import os
import signal
import socket
import tempfile
from pathlib import Path

from . import linux
from .boot import PATH, map_users, mount_devices
from .common import LabError

# Where the program finds the folder. The folders above it are closed to its user.
FOLDER = Path("/mnt")


def run_confined(folder: Path, *command: str | Path) -> str:
    """Returns the command's output. It has its own processes, mounts and /dev."""
    words = [str(word) for word in command]
    ours, theirs = socket.socketpair()
    with ours, tempfile.TemporaryFile("w+", errors="replace") as output:
        with theirs:
            child = linux.fork(lambda: _confine(folder, words, theirs, output.fileno()))
        if pid := ours.recv(32):
            map_users(int(pid))
            ours.send(b"g")
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        text = output.read()
    if status != 0:
        raise LabError(f"`{' '.join(words)}` exited with {status}:\n{text[-4000:]}")
    return text


def _confine(folder: Path, command: list[str], channel: socket.socket, output: int) -> int:
    os.chdir(folder)
    linux.unshare(linux.NEW_USER)
    channel.send(str(linux.machine_pid()).encode())
    channel.recv(1)
    os.setgroups([])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    linux.signal_when_parent_dies(signal.SIGKILL)
    linux.unshare(linux.NEW_UTS | linux.NEW_IPC | linux.NEW_PID)
    init = linux.fork(lambda: _become(command, output))
    return os.waitstatus_to_exitcode(os.waitpid(init, 0)[1])


def _become(command: list[str], output: int) -> int:
    linux.signal_when_parent_dies(signal.SIGKILL)
    linux.private_mounts()
    linux.bind(".", FOLDER)
    os.chdir("/")
    linux.mount("proc", "/proc", "proc", linux.NO_SUID_DEV_EXEC)
    linux.mount("tmpfs", "/tmp", "tmpfs", 0, "mode=1777")
    dev = Path("/tmp/dev")
    dev.mkdir()
    mount_devices(dev)
    linux.bind(dev, "/dev")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    proxies = {name: value for name, value in os.environ.items() if name.endswith("_proxy")}
    linux.execute(command, {"PATH": PATH, **proxies})
