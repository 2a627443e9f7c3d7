"""One run of the benchmark: its settings, and how tools are set against each other."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import lab as labs
from .lab import Command, Failure, Lab
from .results import Cases, Measurement, Sample, extrapolate
from .tools import ANSIBLE, FLOOR, KSPRAY, MITOGEN, PYINFRA, Tools


@dataclass
class Bench:
    kspray: Path
    peers: Path
    is_quick: bool
    hosts: int
    # The peers that are not timed.
    without: list[str]

    def among(self, tools: Iterable[str]) -> list[str]:
        return [tool for tool in tools if tool not in self.without]

    @property
    def repeats(self) -> int:
        return 3 if self.is_quick else 7

    def rounds(self, tool: str) -> int:
        if tool in (KSPRAY, FLOOR):
            return self.repeats
        return 1 if self.is_quick or tool in (ANSIBLE, MITOGEN, PYINFRA) else 3

    def sizes(self, quick: tuple[int, ...], full: tuple[int, ...]) -> tuple[int, ...]:
        return quick if self.is_quick else full

    @contextmanager
    def tools(self, hosts: Sequence[str], *options: str) -> Iterator[Tools]:
        with labs.start([*options, *hosts]) as lab:
            yield Tools(lab, self.kspray, self.peers)

    def hosts_with_python(self) -> list[str]:
        return [f"h{number}:packages=python3" for number in range(self.hosts)]

    def repeat(self, run: Callable[[], Sample]) -> Measurement:
        return Measurement([run() for _ in range(self.repeats)])

    def contest(
        self,
        lab: Lab,
        command: Callable[[str, int], Command],
        sizes: dict[str, tuple[int, ...]],
        phases: Sequence[str],
    ) -> Cases:
        """Times each tool once for each phase, from clean hosts, and holds it to kspray's state.

        `sizes` gives a tool either the whole size, as kspray has, or two to extrapolate from.
        """
        (whole,) = sizes[KSPRAY]
        states: dict[int, list[str]] = {}
        cases: Cases = {phase: {} for phase in phases}

        def run(tool: str, size: int) -> list[Sample]:
            if size not in states and tool != KSPRAY:
                run(KSPRAY, size)
            lab.reset()
            samples = [lab.time(command(tool, size)) for _ in phases]
            print(f"  {tool}, size {size}: {[it.seconds for it in samples]}", file=sys.stderr)
            state = lab.state()
            if states.setdefault(size, state) != state:
                lines = [set("".join(it).splitlines()) for it in (state, states[size])]
                raise Failure(f"{tool} and kspray differ: {sorted(lines[0] ^ lines[1])[:10]}")
            return samples

        for tool in self.among(sizes):
            own = sizes[tool]
            if own == (whole,):
                runs = [run(tool, whole) for _ in range(self.rounds(tool))]
                measured = [Measurement(list(samples)) for samples in zip(*runs, strict=True)]
            else:
                pairs = zip(*(run(tool, size) for size in own), strict=True)
                measured = [extrapolate(dict(zip(own, it, strict=True)), whole) for it in pairs]
            for phase, measurement in zip(phases, measured, strict=True):
                cases[phase][tool] = measurement
        return cases
