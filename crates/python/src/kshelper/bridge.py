"""Stands for one long-lived process on a host, over a plugin that runs one command at a time.

This process's input and output are those of the far one. bridge.sh is the other half.
"""

import base64
import os
import queue
import shlex
import tempfile
import threading
from typing import Any

from kshelper import line, runtime

# The seconds between polls, which grow while nothing happens.
SOONEST, LATEST = 0.02, 1.0
MOST_INPUT = 8 << 20
CANNOT_CONNECT = 255


class Far:
    def __init__(self, connection: Any, script: str, command: str) -> None:
        self.connection = connection
        self.sent = self.polls = 0
        self.status: int | None = None
        self.stderr = os.fdopen(os.dup(2), "wb", buffering=0)
        start = 'd=$(mktemp -d) && printf %s "$1" >"$d/run" && sh "$d/run" "$d" start "$2"'
        self.folder = self.run(["sh", "-c", start, "sh", script, command])[0][1].decode()

    def run(self, words: list[str], data: bytes | None = None) -> list[list[bytes]]:
        """The marked lines, each as its kind and the rest. A login may print others."""
        status, stdout, stderr = self.connection.exec_command(shlex.join(words), data, False)
        lines = [text.split(b" ", 2) for text in stdout.splitlines()]
        marked = [words[1:] for words in lines if words[:1] == [b"kspray-bridge"]]
        if status or not marked:
            raise ConnectionError((stderr or stdout).decode(errors="replace").strip())
        return marked

    def exchange(self, data: bytes, step: str) -> bool:
        """Sends input, takes what has been printed, and says whether there was any."""
        words = ["sh", f"{self.folder}/run", self.folder, step, str(self.sent)]
        self.sent += bool(data)
        if data and self.connection.has_pipelining:
            marked = self.run([*words, "piped"], data)
        else:
            if data:
                with tempfile.NamedTemporaryFile(buffering=0) as file:
                    file.write(data)
                    self.connection.put_file(file.name, f"{self.folder}/input")
            marked = self.run(words)
        for kind, *rest in marked:
            if kind == b"exit":
                self.status = int(rest[0])
            elif kind != b"end":
                stream = line.REPLIES if kind == b"out" else self.stderr
                stream.write(base64.b64decode(rest[0]))
                stream.flush()
        return len(marked) > 1


def read_input(chunks: "queue.Queue[bytes]") -> None:
    stream: Any = line.requests
    while chunk := stream.read1(1 << 20):
        chunks.put(chunk)
    chunks.put(b"")


def relay(far: Far) -> int:
    chunks: queue.Queue[bytes] = queue.Queue(64)
    threading.Thread(target=read_input, args=[chunks], daemon=True).start()
    pause, is_closed, parent = 0.0, False, os.getppid()
    while far.status is None:
        data = bytearray()
        try:
            while len(data) < MOST_INPUT:
                chunk = chunks.get(timeout=0.002 if data else pause)
                is_closed = is_closed or not chunk
                data += chunk
        except queue.Empty:
            pass
        awaits_reply = chunks.empty() and (data or not far.polls)
        step = "close" if is_closed else "await" if awaits_reply else "poll"
        far.polls += 1
        is_busy = far.exchange(bytes(data), step) or data
        pause = SOONEST if is_busy else min(max(pause * 1.5, SOONEST), LATEST)
        if is_closed and os.getppid() != parent:
            break
    return far.status or 0


def carry(start: list[Any], name: str, variables: Any, script: str, command: str) -> None:
    try:
        runtime.start(*start)
        from kshelper.access import connect

        connection = connect(name, variables)
        try:
            status = relay(Far(connection, script, command))
        finally:
            connection.close()
    except Exception as error:  # noqa: BLE001 (a plugin may raise anything)
        os.write(2, line.describe(error).encode() + b"\n")
        status = CANNOT_CONNECT
    line.end(status)
