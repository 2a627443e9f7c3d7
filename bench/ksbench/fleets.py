"""The benchmarks of many hosts, and of distant ones."""

import os
from pathlib import Path

from .bench import Bench
from .lab import WORKLOADS, Command, Failure, Lab, output
from .results import Cases, Measurement, Sample
from .rows import SERVICES
from .tools import ANSIBLE, KSPRAY, MITOGEN

DELAY = 0.05
FLEETS = (25, 100, 250)
THOUSAND, NAMES_A_HOST = 1000, 5
ARTIFACT_BYTES, MEGABITS, RECEIVERS = 200_000_000, 100, 20
SSH = "ssh true"


def _far_inventory(lab: Lab, ports: dict[str, int], names_a_host: int = 1) -> Path:
    inventory = lab.scratch / "far.ini"
    lines = (
        f"{host}-{number} ansible_host=127.0.0.1 ansible_port={port} ansible_user=ops "
        f"ansible_ssh_common_args='-o HostKeyAlias={host}'\n"
        for number in range(names_a_host)
        for host, port in ports.items()
    )
    inventory.write_text("".join(lines))
    return inventory


def delay(bench: Bench) -> Cases:
    with bench.tools(["host"]) as tools:
        lab = tools.lab
        with lab.relay(f"--round-trip={DELAY}", lab.addresses["host"]) as (port,):
            inventory = _far_inventory(lab, {"host": port})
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


def facts(bench: Bench) -> Cases:
    with bench.tools([f"h{number}:packages=python3" for number in range(100)]) as tools:

        def run(tool: str) -> Measurement:
            commands = (
                tools.playbook(tool, WORKLOADS / "facts.yml") for _ in range(bench.rounds(tool))
            )
            return Measurement([tools.lab.time(command) for command in commands])

        return {"facts": {tool: run(tool) for tool in bench.among([KSPRAY, ANSIBLE, MITOGEN])}}


def bastion(bench: Bench) -> Cases:
    names = [f"h{number}" for number in range(max(FLEETS))]
    with bench.tools(["gate", *(f"{name}:behind=gate" for name in names)]) as tools:

        def run(count: int) -> Measurement:
            play = tools.playbook(KSPRAY, WORKLOADS / "fleet.yml")
            command = [*play, "--limit", ",".join(names[:count])]
            return Measurement([tools.lab.time(command) for _ in range(3)])

        # Every timed run is then a converged one.
        tools.lab.time([*tools.playbook(KSPRAY, WORKLOADS / "fleet.yml"), "--limit", "!gate"])
        return {f"bastion, {count} hosts": {KSPRAY: run(count)} for count in FLEETS}


def thousand(bench: Bench) -> Cases:
    with bench.tools([f"h{number}" for number in range(THOUSAND // NAMES_A_HOST)]) as tools:
        lab = tools.lab
        with lab.relay(f"--round-trip={DELAY}", *lab.addresses.values()) as found:
            ports = dict(zip(lab.addresses, found, strict=True))
            inventory = _far_inventory(lab, ports, NAMES_A_HOST)
            play = tools.playbook(KSPRAY, WORKLOADS / "fleet.yml", inventory)
            logins = lab.scratch / "logins"
            lines = (
                f"-p {port} -o HostKeyAlias={host} ops@127.0.0.1 true\n"
                for host, port in ports.items()
            )
            logins.write_text("".join(lines) * NAMES_A_HOST)
            # The key exchange is kspray's. ssh's own default would cost it several times as much.
            ssh: Command = ["ssh", "-n", "-o", "KexAlgorithms=curve25519-sha256"]
            parallel = ["xargs", f"--arg-file={logins}", "--max-lines=1", "--max-procs=200", *ssh]
            lab.time(play)
            rounds = [(lab.time(play), lab.time(parallel)) for _ in range(bench.rounds(SSH))]
        own, plain = (Measurement(list(samples)) for samples in zip(*rounds, strict=True))
        return {"thousand": {KSPRAY: own, SSH: plain}}


def artifact(bench: Bench) -> Cases:
    names = [f"h{number}" for number in range(RECEIVERS)]
    with bench.tools(["gate", *(f"{name}:behind=gate" for name in names)]) as tools:
        lab, source = tools.lab, tools.lab.scratch / "large"
        source.write_bytes(os.urandom(ARTIFACT_BYTES))
        checksum = output(["cksum", source]).split()[:2]
        with lab.relay(f"--megabits={MEGABITS}", lab.addresses["gate"]) as (port,):
            (lab.folder / "home/.ssh/config").write_text(
                f"Host {lab.addresses['gate']}\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias gate\n"
            )

            def send(count: int) -> Sample:
                lab.reset()
                play = tools.playbook(KSPRAY, WORKLOADS / "large.yml", source=source)
                sample = lab.time([*play, "--limit", ",".join(names[:count])])
                copies = lab.on_hosts("[ ! -e /var/tmp/large ] || cksum /var/tmp/large")
                if [copy.split()[:2] for copy in copies if copy] != [checksum] * count:
                    raise Failure("a host's copy differs")
                return sample

            return {
                f"artifact, {n} hosts": {KSPRAY: Measurement([send(n)])} for n in (1, RECEIVERS)
            }
