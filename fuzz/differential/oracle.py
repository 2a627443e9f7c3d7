"""Runs cases under copies of Ansible that stay loaded."""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path
from queue import Queue
from subprocess import DEVNULL, PIPE, CompletedProcess, Popen

from recorder import language
from recorder.sandbox import Sandbox, Tool, sandbox

FORKER = Path(__file__).with_name("forker.py")


def run(forker: Popen[str], command: str) -> CompletedProcess[str]:
    assert forker.stdin and forker.stdout
    print(json.dumps(command.split()), file=forker.stdin, flush=True)
    status, stdout = json.loads(forker.stdout.readline())
    return CompletedProcess(command, status, stdout)


class Oracle:
    """Each copy keeps one sandbox, since Ansible reads its settings when it is imported."""

    def __init__(self, ansible: Tool, copies: int) -> None:
        self.running = ExitStack()
        self.idle: Queue[tuple[Sandbox, Popen[str]]] = Queue()
        for _ in range(copies):
            box = self.running.enter_context(sandbox(ansible))
            forker = Popen(
                [ansible.path / "python", "-P", FORKER],
                cwd=box.work,
                env=box.environment,
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                text=True,
            )
            self.idle.put((box, self.running.enter_context(forker)))

    def observe(self, case: str) -> str:
        box, forker = self.idle.get()
        try:
            for path in box.work.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            return language.printed([run(forker, it) for it in language.lay_out(case, box)], box)
        finally:
            self.idle.put((box, forker))
