"""Keeps Ansible's support code loaded, and forks for each task. warm.sh is its client.

A request is a line with the client's process id, a key and a module's name. The module gets the
client's stdin, stdout and stderr. The replies are its process id and then its status, or else
`stale`, after which this process ends.
"""

import atexit
import gc
import importlib
import io
import os
import runpy
import select
import site
import sys
from contextlib import suppress

# Where the client has its stdin, stdout and stderr.
STREAMS = {7: os.O_RDONLY, 8: os.O_WRONLY, 9: os.O_WRONLY}


def installed(root: str) -> "list[object]":
    """Changes when Python or one of its packages is installed, upgraded or removed."""
    places = [sys.executable, *site.getsitepackages(), site.getusersitepackages(), *sys.path]
    return [os.stat(it).st_ctime_ns if os.path.exists(it) else None for it in places if it != root]


def become_task(streams: "list[int]", replies: int) -> None:
    os.setpgid(0, 0)
    os.write(replies, b"%d\n" % os.getpid())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.closerange(3, 16)
    importlib.invalidate_caches()


def next_request(requests: int, shell: str) -> "list[str]":
    """Empty once the shell has left."""
    while not select.select([requests], [], [], 1)[0]:
        if not os.path.exists(f"/proc/{shell}"):
            return []
    return os.read(requests, 4096).decode().split()


def serve(root: str, shell: str, key: str) -> str:
    """Returns only in a task's process, with its module's name."""
    state = installed(root)
    importlib.import_module("ansible.module_utils.basic")
    os.closerange(3, 16)
    paths = [f"{root}/{name}" for name in ("requests", "replies")]
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)
        os.mkfifo(path, 0o600)
    requests, replies = (os.open(path, os.O_RDWR) for path in paths)
    if os.fork():
        os._exit(0)
    for number in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    gc.freeze()
    while request := next_request(requests, shell):
        client, wanted, name = request
        if wanted != key or installed(root) != state:
            break
        try:
            streams = [os.open(f"/proc/{client}/fd/{it}", flags) for it, flags in STREAMS.items()]
        except OSError:
            break
        task = os.fork()
        if not task:
            become_task(streams, replies)
            return name
        for stream in streams:
            os.close(stream)
        status = os.waitpid(task, 0)[1]
        code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
        os.write(replies, b"%d\n" % code)
    os.write(replies, b"stale\n")
    os._exit(0)


def skip_teardown(status: "list[int]") -> None:
    """Runs after all other exit handlers. Unloading every module would take longer than most tasks."""
    if status:
        gc.collect()
        for file in (*gc.get_objects(), sys.stdout, sys.stderr):
            if isinstance(file, (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
                with suppress(OSError, ValueError):
                    file.flush()
        os._exit(status[0])


def main() -> None:
    root, shell, key = sys.argv[1:]
    del sys.argv[1:]
    sys.path[:] = [root, *(it for it in sys.path if os.path.realpath(it) != os.path.realpath(root))]
    status: list[int] = []
    atexit.register(skip_teardown, status)
    name = serve(root, shell, key)
    try:
        runpy.run_module(name, {"_module_fqn": name, "_modlib_path": root}, "__main__", True)
    except SystemExit as end:
        if end.code in (0, 1):
            status.append(int(end.code))
        raise


if __name__ == "__main__":
    main()
