"""The command line of each tool, set up as a user who wants speed would."""

import json
import os
import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .lab import WORKLOADS, Command, Lab

KSPRAY, ANSIBLE, MITOGEN, PYINFRA = "kspray", "Ansible", "Mitogen", "pyinfra"
FLOOR = "shell script"
DIALECT = "2.19"


@dataclass
class Tools:
    lab: Lab
    kspray: Path
    # Holds a virtual environment with the peers for each dialect.
    peers: Path
    dialect: str = DIALECT

    def playbook(
        self, tool: str, playbook: Path, inventory: Path | None = None, **variables: object
    ) -> Command:
        extra = json.dumps(variables, default=str)
        forks = len(self.lab.addresses) if inventory is None else inventory.read_text().count("\n")
        return [
            *self.program(tool, forks),
            playbook,
            "-i",
            inventory or self.lab.inventory,
            "-e",
            extra,
        ]

    def program(self, tool: str, forks: int, **settings: object) -> Command:
        """What stands for `ansible-playbook`. `settings` are Ansible's, and hold for every tool."""
        peers = self.peers / self.dialect
        settings["PYTHON_INTERPRETER"] = "/usr/bin/python3"
        program: Command = [self.kspray, "run", "--profile"]
        if tool != KSPRAY:
            program = ["ansible-playbook"]
            settings |= {
                "FORKS": forks,
                "PIPELINING": True,
                "TIMEOUT": 120,
                "SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=60s",
                # Like the other tools, each run starts without connections.
                "SSH_CONTROL_PATH_DIR": tempfile.mkdtemp(prefix="", dir=self.lab.folder),
            }
        if tool == MITOGEN:
            plugins = next(peers.glob("lib/*/site-packages/ansible_mitogen/plugins/strategy"))
            settings |= {"STRATEGY": "mitogen_linear", "STRATEGY_PLUGINS": plugins}
        environment = [
            "LC_ALL=C.UTF-8",
            f"PATH={peers}/bin:{os.environ['PATH']}",
            f"KSPRAY_ANSIBLE_VERSION={self.dialect}",
            *(f"ANSIBLE_{name}={value}" for name, value in settings.items()),
        ]
        return ["env", *environment, *program]

    def pyinfra(self, deploy: str, size: int) -> Command:
        hosts = [
            (name, {"ssh_hostname": address, "ssh_user": "ops"})
            for name, address in self.lab.addresses.items()
        ]
        inventory = self.lab.scratch / "hosts.py"
        inventory.write_text(f"hosts = {hosts!r}\n")
        flags = ["--yes", "--sudo", "--parallel", str(len(hosts)), "--data", f"size={size}"]
        return [self.peers / DIALECT / "bin/pyinfra", *flags, inventory, WORKLOADS / deploy]

    def on_all_at_once(self, line: Callable[[str], str]) -> Command:
        """Runs a line of shell for each host's name."""
        starts = [f'{line(host)} & jobs="$jobs $!"' for host in self.lab.addresses]
        return ["sh", "-ec", "\n".join([*starts, 'for job in $jobs; do wait "$job"; done'])]

    def mixed_script(self) -> Command:
        peers = "\n".join(f"peer = {name} {at}" for name, at in self.lab.addresses.items())

        def line(host: str) -> str:
            remote = shlex.join(["sudo", "sh", "-s", host, peers])
            script = shlex.quote(str(WORKLOADS / "mixed.sh"))
            return f"ssh ops@{host} {shlex.quote(remote)} <{script}"

        return self.on_all_at_once(line)

    def tar_over_ssh(self, folder: Path) -> Command:
        pack = shlex.join(["tar", "-C", str(folder), "-czf", "-", "."])
        unpack = "sudo sh -c 'mkdir /srv/bench && tar -C /srv/bench -xzf -'"
        return self.on_all_at_once(lambda host: f'{pack} | ssh ops@{host} "{unpack}"')
