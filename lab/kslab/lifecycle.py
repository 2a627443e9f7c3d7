"""Starting and ending a lab.

A supervisor outside the namespaces holds the lab's lock and cleans up. Its child is PID 1 of
a namespace that holds every host, so that one process's death ends them all.
"""

import fcntl
import os
import re
import select
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from . import boot, cgroups, controller, disk, linux, machine
from .common import CACHE, STATE, LabError, say, write
from .mirror.server import Mirror
from .model import Folder, Host, Plan
from .network import Switches
from .roots import root_folder

START_SECONDS = 180


def is_up(lab: Folder) -> bool:
    try:
        with lab.lock.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def labs() -> list[Folder]:
    return [Folder(path.name) for path in sorted(STATE.glob("*"))]


@contextmanager
def _all_labs_locked() -> Iterator[None]:
    STATE.mkdir(exist_ok=True)
    folder = os.open(STATE, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _remove(lab: Folder) -> None:
    cgroups.remove_all(lab)
    shutil.rmtree(lab.path)


def _sweep() -> None:
    """Removes what labs left behind when their supervisors were killed."""
    for lab in labs():
        if not is_up(lab):
            # Its last processes may still be exiting; then the next sweep finishes the job.
            with suppress(OSError):
                _remove(lab)


def _claim(lab: Folder) -> IO[str]:
    with _all_labs_locked():
        _sweep()
        if lab.path.exists():
            raise LabError(f"lab `{lab.name}` is already up: `lab down {lab.name}` ends it")
        lab.path.mkdir()
        lock = lab.lock.open("w")
        fcntl.flock(lock, fcntl.LOCK_EX)
        return lock


def up(lab: Folder, plan: Plan, mirror: Mirror | None, owner: int | None) -> None:
    """Returns once every host listens for SSH. The lab ends when process `owner` does."""
    watched = [os.pidfd_open(owner)] if owner else []
    roots = {host: root_folder(host) for host in plan.hosts.values()}
    with _claim(lab), lab.log.open("a+") as log:
        controller.write_files(lab, plan)
        if mirror:
            mirror.write_files(lab)
        reader, ready = os.pipe()

        def supervise() -> int:
            os.setsid()
            os.chdir("/")
            os.dup2(os.open(os.devnull, os.O_RDWR), 0)
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            return _supervise(
                lab, lambda: _run_hosts(lab, plan, roots, mirror, ready), ready, watched
            )

        write(lab.supervisor_pid, str(linux.fork(supervise)))
        os.close(ready)
        if not os.read(reader, 1):
            log.seek(0)
            raise LabError(f"lab `{lab.name}` did not start:\n{log.read()}")


def down(lab: Folder) -> None:
    if is_up(lab):
        # It may be ending by itself at this moment.
        with suppress(FileNotFoundError, ProcessLookupError), lab.lock.open() as lock:
            os.kill(int(lab.supervisor_pid.read_text()), signal.SIGTERM)
            fcntl.flock(lock, fcntl.LOCK_SH)
    with _all_labs_locked():
        _sweep()


def purge() -> None:
    """Removes the lab's folders from the machine, unless a lab still uses them."""
    with _all_labs_locked():
        _sweep()
        if names := [lab.name for lab in labs()]:
            say(f"keeping {CACHE}, since these labs are up: {', '.join(names)}")
            return
        if CACHE.exists():
            shutil.rmtree(CACHE)
        STATE.rmdir()


def _supervise(lab: Folder, run_hosts: Callable[[], int], ready: int, watched: list[int]) -> int:
    linux.unshare(linux.NEW_PID | linux.NEW_NET)
    init = linux.fork(run_hosts)
    os.close(ready)
    handle = os.pidfd_open(init)

    def stop(*_: object) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, signal.SIGKILL)

    signal.signal(signal.SIGTERM, stop)
    select.select([handle, *watched], [], [])
    stop()
    os.waitpid(init, 0)
    _end_controller_commands()
    _remove(lab)
    return 0


def _end_controller_commands() -> None:
    """Ends what `lab exec` started: the other processes in this lab's network namespace."""
    ours = os.readlink("/proc/self/ns/net")
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(process.name) != os.getpid() and os.readlink(process / "ns/net") == ours:
                os.kill(int(process.name), signal.SIGKILL)


def _run_hosts(
    lab: Folder, plan: Plan, roots: dict[Host, Path], mirror: Mirror | None, ready: int
) -> int:
    linux.signal_when_parent_dies(signal.SIGKILL)
    linux.private_mounts()
    write(lab.init_pid, str(linux.machine_pid()))
    switches = Switches(plan)
    if mirror:
        mirror.start(lab)
    keepers = {}
    for host, root in roots.items():
        disk.prepare(lab, host, root)
        start = machine.start if host.kind == "machine" else boot.start
        keepers[start(lab, host, switches)] = host
    for host in roots:
        if host.kind == "machine":
            machine.wait_for_ssh(lab, host)
        else:
            _wait_for_ssh(lab, host)
    os.write(ready, b"r")

    while True:
        try:
            pid, status = os.wait()
        except ChildProcessError:
            signal.pause()
            continue
        if ended := keepers.pop(pid, None):
            (lab.host(ended.name) / "pid").unlink()
            if os.waitstatus_to_exitcode(status) == boot.REBOOTED:
                keepers[boot.start(lab, ended, switches)] = ended


def _wait_for_ssh(lab: Folder, host: Host) -> None:
    """Reads the host's socket table, since a trial connection would show in sshd's log."""
    folder = lab.host(host.name)
    sockets = Path(f"/proc/{(folder / 'pid').read_text()}/net")
    deadline = time.monotonic() + START_SECONDS
    listens = re.compile(f":{host.port:04X} 0+:0000 0A")
    while time.monotonic() < deadline and sockets.exists():
        # Where systemd listens for sshd, one IPv6 socket may serve both families.
        if any(listens.search(table.read_text()) for table in sockets.glob("tcp*")):
            return
        time.sleep(0.02)
    logs = "".join(log.read_text() for log in folder.glob("log/*.log"))
    raise LabError(f"host `{host.name}` does not listen for SSH:\n{logs}")
