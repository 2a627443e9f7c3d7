"""The benchmarks. Each starts its own hosts, and gives its cases."""

import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import lab as labs
from .lab import ROOT, WORKLOADS, Command, Failure, Lab, output
from .results import Cases, Measurement, Sample, extrapolate
from .tools import ANSIBLE, FLOOR, KSPRAY, MITOGEN, PYINFRA, Tools

DELAY = 0.05
SERVICES, MIXED_TASKS = 10, 101
FLEETS = (25, 250)
INVENTORIES = (500, 5000)


@dataclass
class Bench:
    kspray: Path
    peers: Path
    is_quick: bool
    hosts: int

    @property
    def repeats(self) -> int:
        return 3 if self.is_quick else 7

    def sizes(self, quick: tuple[int, ...], full: tuple[int, ...]) -> tuple[int, ...]:
        return quick if self.is_quick else full

    @contextmanager
    def tools(self, hosts: Sequence[str]) -> Iterator[Tools]:
        with labs.start(hosts) as lab:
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

        for tool, own in sizes.items():
            if own == (whole,):
                rounds = self.repeats if tool in (KSPRAY, FLOOR) else 1 if self.is_quick else 3
                runs = [run(tool, whole) for _ in range(rounds)]
                measured = [Measurement(list(samples)) for samples in zip(*runs, strict=True)]
            else:
                pairs = zip(*(run(tool, size) for size in own), strict=True)
                measured = [extrapolate(dict(zip(own, it, strict=True)), whole) for it in pairs]
            for phase, measurement in zip(phases, measured, strict=True):
                cases[phase][tool] = measurement
        return cases


def mixed(bench: Bench) -> Cases:
    with bench.tools(bench.hosts_with_python()) as tools:

        def command(tool: str, size: int) -> Command:
            if tool == FLOOR:
                return tools.mixed_script()
            if tool == PYINFRA:
                return tools.pyinfra("mixed.py", size)
            return tools.playbook(tool, WORKLOADS / "mixed.yml", size=size)

        sizes = {
            KSPRAY: (SERVICES,),
            FLOOR: (SERVICES,),
            PYINFRA: bench.sizes((1, 3), (SERVICES,)),
            MITOGEN: bench.sizes((1, 2), (SERVICES,)),
            ANSIBLE: bench.sizes((0, 1), (2, 6)),
        }
        return bench.contest(tools.lab, command, sizes, ["mixed, first", "mixed, converged"])


def plans(bench: Bench) -> Cases:
    with bench.tools(bench.hosts_with_python()) as tools:
        lab = tools.lab
        run = tools.playbook(KSPRAY, WORKLOADS / "mixed.yml", size=SERVICES)
        plan: Command = [bench.kspray, "plan", *run[2:]]
        bare: Command = ["env", "KSPRAY_UNDO=false", *run]
        fresh = "rm -rf /srv/bench"
        edited = "find /srv/bench -type f | while read -r file; do echo >>$file; done"
        # Each with what is done to the hosts first. They take turns, so that noise hits all alike.
        commands = {
            "plan, fresh hosts": (fresh, plan),
            "first run, no undo": (":", bare),
            "first run": (fresh, run),
            "every file edited, no undo": (edited, bare),
            "every file edited": (edited, run),
            "plan, converged": (":", plan),
            "converged run": (":", run),
        }
        samples: dict[str, list[Sample]] = {name: [] for name in commands}
        for _ in range(bench.repeats):
            for name, (script, command) in commands.items():
                lab.on_hosts(script)
                samples[name].append(lab.time(command))
        return {f"plans, {name}": {KSPRAY: Measurement(own)} for name, own in samples.items()}


def templates(bench: Bench) -> Cases:
    with bench.tools(bench.hosts_with_python()) as tools:
        sizes = {
            KSPRAY: (100,),
            MITOGEN: bench.sizes((1, 6), (100,)),
            ANSIBLE: bench.sizes((1, 3), (5, 20)),
        }
        return bench.contest(
            tools.lab,
            lambda tool, size: tools.playbook(tool, WORKLOADS / "templates.yml", size=size),
            sizes,
            ["templates"],
        )


def small_files(bench: Bench) -> Cases:
    with bench.tools(bench.hosts_with_python()) as tools:

        def command(tool: str, size: int) -> Command:
            folder = tools.lab.scratch / f"files-{size}"
            folder.mkdir(exist_ok=True)
            for number in range(size):
                text = random.Random(number).randbytes(512).hex("\n", 32)
                (folder / f"{number}.conf").write_text(text)
            if tool == FLOOR:
                return tools.tar_over_ssh(folder)
            return tools.playbook(tool, WORKLOADS / "copy.yml", source=folder)

        sizes = {KSPRAY: (1000,), FLOOR: (1000,), ANSIBLE: bench.sizes((2, 4), (10, 30))}
        return bench.contest(tools.lab, command, sizes, ["small files"])


def large_file(bench: Bench) -> Cases:
    with bench.tools(["host"]) as tools:
        lab, source = tools.lab, tools.lab.scratch / "large"
        with source.open("wb") as sink:
            sink.writelines(os.urandom(1 << 20) for _ in range(1024))
        checksum = output(["cksum", source]).split()[:2]

        def send(command: Command) -> Sample:
            lab.reset()
            sample = lab.time(command)
            if lab.on_hosts("cksum /var/tmp/large")[0].split()[:2] != checksum:
                raise Failure(f"the copy that {command[0]} made differs")
            return sample

        play = tools.playbook(KSPRAY, WORKLOADS / "large.yml", source=source)
        scp: Command = ["scp", source, "ops@host:/var/tmp/large"]
        # In turns, since a virtual machine's first use of a page of memory is slow.
        rounds = [(send(play), send(scp)) for _ in range(bench.repeats)]
        own, plain = (Measurement(list(samples)) for samples in zip(*rounds, strict=True))
        return {"large file": {KSPRAY: own, "scp": plain}}


def delay(bench: Bench) -> Cases:
    with bench.tools(["host"]) as tools:
        lab = tools.lab
        relay: Command = ["python3", ROOT / "bench/relay.py", str(DELAY), lab.addresses["host"]]
        pipe = subprocess.PIPE
        with subprocess.Popen(lab.on_controller(relay), stdin=pipe, stdout=pipe) as process:
            assert process.stdout
            inventory = lab.scratch / "far.ini"
            inventory.write_text(
                f"host ansible_host=127.0.0.1 ansible_port={int(process.stdout.readline())} "
                "ansible_user=ops ansible_ssh_common_args='-o HostKeyAlias=host'\n"
            )
            play = tools.playbook(KSPRAY, WORKLOADS / "mixed.yml", inventory, size=SERVICES)
            connect = tools.playbook(KSPRAY, WORKLOADS / "touch.yml", inventory)
            lab.time(play)
            return {
                "delay, converged": {KSPRAY: bench.repeat(lambda: lab.time(play))},
                "delay, one command": {KSPRAY: bench.repeat(lambda: lab.time(connect))},
                "delay, no look-ahead": {
                    KSPRAY: Measurement([lab.time([*play, "--no-look-ahead"])])
                },
            }


def bastion(bench: Bench) -> Cases:
    names = [f"h{number}" for number in range(max(FLEETS))]
    with bench.tools(["gate", *(f"{name}:behind=gate" for name in names)]) as tools:

        def run(count: int) -> Measurement:
            play = tools.playbook(KSPRAY, WORKLOADS / "fleet.yml")
            command = [*play, "--limit", ",".join(names[:count])]
            return bench.repeat(lambda: tools.lab.time(command))

        # Every timed run is then a converged one.
        tools.lab.time([*tools.playbook(KSPRAY, WORKLOADS / "fleet.yml"), "--limit", "!gate"])
        return {f"bastion, {count} hosts": {KSPRAY: run(count)} for count in FLEETS}


def inventory(bench: Bench) -> Cases:
    with bench.tools([]) as tools:

        def run(count: int) -> Measurement:
            hosts = [f"h{n} address=10.0.{n // 250}.{n % 250}\n" for n in range(count)]
            path = tools.lab.scratch / "many.ini"
            path.write_text(
                "".join(["[db]\n", *hosts[::10], "[web]\n", *hosts[1::2], "[rest]\n", *hosts])
            )
            command = tools.playbook(KSPRAY, WORKLOADS / "inventory.yml", path)
            return bench.repeat(lambda: tools.lab.time(command))

        return {f"inventory, {count} hosts": {KSPRAY: run(count)} for count in INVENTORIES}


def skipped(bench: Bench) -> Cases:
    with bench.tools([]) as tools:
        hosts, playbook = tools.lab.scratch / "hosts.ini", tools.lab.scratch / "skipped.yml"
        hosts.write_text("".join(f"h{number} tier=web\n" for number in range(100)))

        def command(tool: str, size: int) -> Command:
            tasks = (f"  - {{command: 'true', when: tier == 'db{n}'}}\n" for n in range(size))
            playbook.write_text("- hosts: all\n  gather_facts: false\n  tasks:\n" + "".join(tasks))
            return tools.playbook(tool, playbook, hosts)

        sizes = {KSPRAY: (1000,), ANSIBLE: bench.sizes((2, 12), (20, 100))}
        return bench.contest(tools.lab, command, sizes, ["skipped"])


def cluster(bench: Bench) -> Cases:
    demo = ROOT / "lab/demo"
    with bench.tools((demo / "hosts").read_text().split()) as tools:
        lab = tools.lab
        output([demo / "bundle", bench.kspray, lab.scratch])
        command: Command = [bench.kspray, "run", "-i", "inventory.yaml", "--bundle", "bundle.tar"]
        return {
            "cluster, first": {KSPRAY: Measurement([lab.time([*command, "--profile"])])},
            "cluster, converged": {KSPRAY: bench.repeat(lambda: lab.time([*command, "--profile"]))},
        }


def start_up(bench: Bench) -> Cases:
    with bench.tools([]) as tools:
        lab = tools.lab
        nodes = "".join(f"n{n} ansible_host=127.0.0.{n} ip=10.0.0.{n}\n" for n in (1, 2, 3))
        groups = ("etcd", "kube_control_plane", "kube_node")
        (lab.scratch / "nodes.ini").write_text("".join(f"[{name}]\n{nodes}" for name in groups))
        timer: Command = ["python3", ROOT / "bench/first_connection.py"]
        command = lab.on_controller([*timer, bench.kspray, "run", "-i", "nodes.ini"])
        samples = bench.repeat(lambda: Sample(round(float(output(command, lab.scratch)), 4)))
        return {"start-up": {KSPRAY: samples}}


ROWS = {
    row.__name__.replace("_", "-"): row
    for row in (
        mixed,
        plans,
        small_files,
        skipped,
        inventory,
        start_up,
        delay,
        large_file,
        templates,
        cluster,
        bastion,
    )
}
