"""Starts one host, in a user namespace whose root is nobody on the machine."""

import os
import signal
import socket
import uuid
from pathlib import Path

from . import cgroups, linux
from .common import ID_BASE, ID_COUNT, LabError, write
from .model import Folder, Host
from .network import Switches

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
REBOOTED = 100
DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
DEVICE_LINKS = {
    "ptmx": "pts/ptmx",
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
}


def start(lab: Folder, host: Host, switches: Switches) -> int:
    """Returns a child that lives as long as the host, and exits with REBOOTED on a reboot."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            keeper = linux.fork(lambda: _keep(lab, host, theirs))
        pid = _receive_pid(ours, host)
        map_users(pid)
        if host.kind == "node":
            cgroups.confine(lab, host.name, keeper)
        switches.plug(host, pid)
        ours.send(b"g")
        write(lab.host(host.name) / "pid", str(_receive_pid(ours, host)))
        if host.kind == "node":
            cgroups.step_aside(lab, host.name, keeper)
        ours.send(b"g")
    return keeper


def map_users(pid: int) -> None:
    for name in ("uid_map", "gid_map"):
        Path(f"/proc/{pid}/{name}").write_text(f"0 {ID_BASE} {ID_COUNT}\n")


def _receive_pid(channel: socket.socket, host: Host) -> int:
    message = channel.recv(32)
    if not message:
        raise LabError(f"host `{host.name}` did not start")
    return int(message)


def _keep(lab: Folder, host: Host, channel: socket.socket) -> int:
    os.chdir(lab.host(host.name))
    # The kernel charges inotify watches to a user namespace's creator. An
    # unused id for each host keeps them from exhausting root's allowance.
    linux.keep_capabilities()
    os.seteuid(ID_BASE + ID_COUNT + linux.machine_pid())
    linux.unshare(linux.NEW_USER)
    linux.unshare(linux.NEW_NET)
    channel.send(str(linux.machine_pid()).encode())
    channel.recv(1)

    os.setgroups([])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    linux.unshare(linux.NEW_UTS | linux.NEW_IPC | linux.NEW_PID | linux.NEW_CGROUP)
    init = linux.fork(lambda: _become_init(host, channel))
    channel.close()
    # The kernel reports reboot(2) in a PID namespace as its init's death by SIGHUP.
    status = os.waitstatus_to_exitcode(os.waitpid(init, 0)[1])
    return REBOOTED if status == -signal.SIGHUP else 0


def _become_init(host: Host, channel: socket.socket) -> int:
    pid = linux.machine_pid()
    is_node = host.kind == "node"
    root = Path("root")
    linux.private_mounts()
    linux.bind(root, root)
    linux.mount("proc", root / "proc", "proc", linux.NO_SUID_DEV_EXEC)
    # Privileged pods need a writable sysfs. The kernel still guards what is the machine's.
    sysfs = linux.NO_SUID_DEV_EXEC | (0 if is_node else linux.READ_ONLY)
    linux.mount("sysfs", root / "sys", "sysfs", sysfs)
    linux.mount("tmpfs", root / "run", "tmpfs", 0, "mode=755")
    mount_devices(root / "dev")
    if is_node:
        cgroups.mount_in(root)
    linux.pivot_into(root)

    write(Path("/dev/.boot_id"), f"{uuid.uuid4()}\n", 0o444)
    linux.bind("/dev/.boot_id", "/proc/sys/kernel/random/boot_id")
    linux.mount("none", "/", flags=linux.SHARED | linux.RECURSIVE)
    socket.sethostname(Path("/etc/hostname").read_text().strip())
    channel.send(str(pid).encode())
    channel.recv(1)

    os.setsid()
    console = os.open("/var/log/lab/console.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
    os.dup2(console, 1)
    os.dup2(console, 2)
    program = "/sbin/init" if is_node else "/sbin/lab-init"
    linux.execute([program], {"PATH": PATH, "container": "lab"})


def mount_devices(dev: Path) -> None:
    linux.mount("tmpfs", dev, "tmpfs", 0, "mode=755")
    for name in DEVICES:
        (dev / name).touch()
        linux.bind(f"/dev/{name}", dev / name)
    for name, target in DEVICE_LINKS.items():
        (dev / name).symlink_to(target)
    (dev / "pts").mkdir()
    linux.mount("devpts", dev / "pts", "devpts", 0, "newinstance,ptmxmode=666,mode=620,gid=5")
    (dev / "shm").mkdir()
    linux.mount("tmpfs", dev / "shm", "tmpfs", 0, "mode=1777")
