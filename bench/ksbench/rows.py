"""The benchmarks on a few hosts, or on none. Each starts its own, and gives its cases."""

import os
import random

from .bench import Bench
from .lab import ROOT, WORKLOADS, Command, Failure, output
from .results import Cases, Measurement, Sample
from .tools import ANSIBLE, FLOOR, KSPRAY, MITOGEN, PYINFRA

SERVICES, MIXED_TASKS = 10, 101
INVENTORIES = (500, 5000)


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
            ANSIBLE: bench.sizes((0, 1), (SERVICES,)),
        }
        return bench.contest(tools.lab, command, sizes, ["mixed, first", "mixed, converged"])


def plans(bench: Bench) -> Cases:
    with bench.tools(bench.hosts_with_python()) as tools:
        lab = tools.lab
        run = tools.playbook(KSPRAY, WORKLOADS / "mixed.yml", size=SERVICES)
        plan = ["plan" if word == "run" else word for word in run]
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


def _playbook_row(
    bench: Bench, hosts: list[str], case: str, playbook: str, sizes: dict[str, tuple[int, ...]]
) -> Cases:
    with bench.tools(hosts) as tools:
        return bench.contest(
            tools.lab,
            lambda tool, size: tools.playbook(tool, WORKLOADS / playbook, size=size),
            sizes,
            [case],
        )


def templates(bench: Bench) -> Cases:
    sizes = {
        KSPRAY: (100,),
        MITOGEN: bench.sizes((1, 6), (100,)),
        ANSIBLE: bench.sizes((1, 3), (5, 20)),
    }
    return _playbook_row(bench, bench.hosts_with_python(), "templates", "templates.yml", sizes)


def python_modules(bench: Bench) -> Cases:
    sizes = {
        KSPRAY: (50,),
        MITOGEN: bench.sizes((1, 6), (50,)),
        ANSIBLE: bench.sizes((1, 3), (2, 10)),
    }
    hosts = bench.hosts_with_python()[:2]
    return _playbook_row(bench, hosts, "python modules", "python-modules.yml", sizes)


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
