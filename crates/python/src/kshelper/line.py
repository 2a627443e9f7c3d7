"""The conversation with kspray.

Each side writes one JSON object a line. kspray sends {"do": "MODULE.FUNCTION", "with": [ARGUMENTS]}
and gets {"ok": VALUE} or {"error": MESSAGE, "kind": KIND}. While it works on a request, the helper
may send one of its own, as to read a variable, and kspray may need another plugin to answer that.
"""

# mypy: disable-error-code="import-not-found"

import json
import os
import shutil
import signal
import socket
import sys
import tempfile
from importlib import import_module
from typing import Any, BinaryIO, NoReturn

# Plugins may print and read, so the conversation moves off stdin and stdout.
REPLIES = os.fdopen(os.dup(1), "wb")
requests: BinaryIO


def begin(stream: BinaryIO) -> None:
    global requests
    requests = stream
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Ctrl-C is for kspray, which still has the end of the run to tell.
    signal.signal(signal.SIGINT, lambda *_: None)
    serve()


def end(status: int = 0) -> NoReturn:
    """An orderly exit would also clean up after the process that this is a copy of."""
    if constants := sys.modules.get("ansible.constants"):
        shutil.rmtree(constants.DEFAULT_LOCAL_TMP, ignore_errors=True)
    os._exit(status)


def fork(line: str, printed: str) -> int:
    """Starts a copy of this process, which serves the socket `line` and prints to that file."""
    import_module("kshelper.runtime").ansible.warm_up()
    with socket.socket(socket.AF_UNIX) as connection, open(printed, "ab") as output:
        connection.connect(line)
        if child := os.fork():
            return child
        for stream in (requests, REPLIES):
            os.dup2(connection.fileno(), stream.fileno(), inheritable=False)
        for number in (1, 2):
            os.dup2(output.fileno(), number)
    constants: Any = import_module("ansible.constants")
    constants.DEFAULT_LOCAL_TMP = tempfile.mkdtemp(prefix="ansible-local-")
    serve()
    return 0


def send(message: dict[str, Any]) -> None:
    try:
        REPLIES.write(json.dumps(message).encode() + b"\n")
        REPLIES.flush()
    except OSError:
        end()


def describe(error: BaseException) -> str:
    kind = type(error).__name__
    text = str(error) if kind.startswith("Ansible") else f"{kind}: {error}"
    return text.encode(errors="replace").decode()


def serve() -> dict[str, Any]:
    """Answers requests until a reply comes."""
    for line in requests:
        message: dict[str, Any] = json.loads(line)
        if "do" not in message:
            return message
        try:
            module, name = message["do"].split(".")
            send({"ok": getattr(import_module(f"kshelper.{module}"), name)(*message["with"])})
        except Exception as error:  # noqa: BLE001 (a plugin may raise anything)
            marks = {"Undefined": "undefined", "ConnectionFailure": "unreachable"}
            kinds = (kind for mark, kind in marks.items() if mark in type(error).__name__)
            send({"error": describe(error), "kind": next(kinds, None)})
    end()


def ask(question: str, arguments: list[Any]) -> Any:
    send({"do": question, "with": arguments})
    reply = serve()
    if "error" in reply:
        from ansible import errors

        kinds = {
            "undefined": errors.AnsibleUndefinedVariable,
            "unreachable": errors.AnsibleConnectionFailure,
        }
        raise kinds.get(reply["kind"], errors.AnsibleError)(reply["error"])
    return reply["ok"]
