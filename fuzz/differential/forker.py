"""Run by Ansible's Python: runs each of Ansible's commands in a forked copy of this process.

What one command imported is loaded before the next, since imports are most of a short run.
Each line of input is a command's words as JSON, and each line of output its exit status and stdout.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NoReturn


def become(command: list[str], stdout: IO[str], imports: IO[str]) -> NoReturn:
    def note(event: str, arguments: tuple[object, ...]) -> None:
        if event == "import":
            os.write(imports.fileno(), f"{arguments[0]}\n".encode())

    sys.addaudithook(note)
    nothing = os.open(os.devnull, os.O_RDWR)
    for source, target in ((nothing, 0), (stdout.fileno(), 1), (nothing, 2)):
        os.dup2(source, target)
    sys.argv = command
    try:
        runpy.run_path(str(Path(sys.executable).with_name(command[0])), run_name="__main__")
        sys.exit(0)
    except SystemExit as end:
        # Taking the interpreter apart would double the time of a short run.
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(int(end.code or 0))


def text_of(file: IO[str]) -> str:
    file.seek(0)
    return file.read()


def main() -> None:
    # A worker that collects garbage copies every page that it shares.
    gc.disable()
    tried: set[str] = set()
    for line in sys.stdin:
        with TemporaryFile("w+") as stdout, TemporaryFile("a+") as imports:
            if not (child := os.fork()):
                become(json.loads(line), stdout, imports)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            print(json.dumps([status, text_of(stdout)]), flush=True)
            for name in text_of(imports).split():
                if name not in tried:
                    tried.add(name)
                    with suppress(ImportError):
                        importlib.import_module(name)


if __name__ == "__main__":
    main()
