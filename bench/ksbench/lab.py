"""Test hosts, and commands timed on their controller."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .results import Sample

ROOT = Path(__file__).resolve().parents[2]
LAB = ROOT / "lab/lab"
WORKLOADS = ROOT / "bench/workloads"

# Seconds after which a run counts as hung.
PATIENCE = "1200"

Command = Sequence[str | Path]

STATE = """cd /srv/bench 2>/dev/null || exit 0
find . -printf '%p %y %m %u %l\\n' | sort; find . -type f -exec sha1sum {} + | sort"""


class Failure(Exception):
    """A tool failed, or left the wrong state."""


def output(command: Command, folder: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        line = " ".join(map(str, command))
        raise Failure(f"{line}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}")
    return done.stdout


class Lab:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.addresses: dict[str, str] = json.loads((folder / "addresses.json").read_text())
        self.inventory = folder / "inventory.yaml"
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        # What the last timed command printed.
        self.log = self.scratch / "log"

    def on_controller(self, command: Command) -> Command:
        return [LAB, "exec", self.folder.name, "--", *command]

    def time(self, command: Command) -> Sample:
        """Output goes to a file, as in a CI job."""
        times = self.scratch / "times"
        timer: Command = ["/usr/bin/time", "--format=%e %U %S %M", f"--output={times}"]
        with self.log.open("w") as sink:
            done = subprocess.run(
                self.on_controller(["timeout", PATIENCE, *timer, *command]),
                cwd=self.scratch,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                check=False,
            )
        printed = self.log.read_text()
        if done.returncode != 0:
            raise Failure(f"{' '.join(map(str, command))}\n{printed[-4000:]}")
        seconds, user, system, kib = map(float, times.read_text().split())
        trips = max(map(int, re.findall(r"round_trips=(\d+)", printed)), default=0)
        floor = sum(map(float, re.findall(r"(?m)^ *([\d.]+) s  the floor", printed)))
        return Sample(seconds, round(user + system, 2), round(kib / 1024, 1), trips, floor)

    @contextmanager
    def relay(self, *arguments: str) -> Iterator[list[int]]:
        """Gives the loopback port that leads to each address among relay.py's arguments."""
        command = self.on_controller(["python3", ROOT / "bench/relay.py", *arguments])
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout
            yield [int(port) for port in process.stdout.readline().split()]

    def on_hosts(self, script: str) -> list[str]:
        """What the script prints in each host, as root and without SSH."""

        def run(host: str) -> str:
            pid = (self.folder / "hosts" / host / "pid").read_text()
            spaces = ["--user", "--mount", "--pid"]
            return output(["nsenter", "--target", pid, *spaces, "sh", "-c", script])

        return [run(host) for host in self.addresses]

    def reset(self) -> None:
        self.on_hosts("rm -rf /srv/bench /var/tmp/large")

    def state(self) -> list[str]:
        return self.on_hosts(STATE)


@contextmanager
def start(arguments: Sequence[str]) -> Iterator[Lab]:
    name = f"bench-{os.getpid()}"
    folder = output([LAB, "up", "--owner", str(os.getpid()), name, *arguments])
    try:
        yield Lab(Path(folder.strip()))
    finally:
        output([LAB, "down", name])
