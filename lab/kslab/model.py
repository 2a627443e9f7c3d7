"""What a lab consists of: hosts as the command line names them, networks and folders."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

from .common import STATE, LabError

KINDS = ("dash", "bash", "busybox", "node", "machine")
USER = "ops"


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9_.-]{0,62}", name):
        raise LabError(f"`{name}` is not a name: use letters, digits, `.`, `_` and `-`")
    return name


@dataclass(frozen=True)
class Network:
    """Network 0 is the controller's. Each bastion guards one more."""

    number: int

    def ipv4(self, member: int) -> str:
        return str(IPv4Address(f"10.{77 + self.number}.0.0") + member)

    def ipv6(self, member: int) -> str:
        return f"fd00:{77 + self.number}::{member}"

    def mac(self, member: int) -> str:
        return bytes([2, 0, 0, self.number, *member.to_bytes(2, "big")]).hex(":")


FRONT = Network(0)
GATEWAY = 1


@dataclass(frozen=True)
class Host:
    name: str
    member: int
    kind: str = "dash"
    behind: str = ""
    suite: str = ""
    packages: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    port: int = 22

    @staticmethod
    def parse(text: str, member: int) -> "Host":
        name, _, options = text.partition(":")
        kind = "dash"
        values = {"behind": "", "suite": "", "packages": "", "without": "", "port": "22"}
        for option in filter(None, options.split(",")):
            key, _, value = option.partition("=")
            if option in KINDS:
                kind = option
            elif key in values and value:
                values[key] = value
            else:
                known = ", ".join([*KINDS, *(f"{key}=" for key in values)])
                raise LabError(f"`{text}`: `{option}` is not one of {known}")
        if not (values["port"].isdecimal() and 0 < int(values["port"]) < 65536):
            raise LabError(f"`{text}`: `{values['port']}` is not a port")
        return Host(
            checked_name(name),
            member,
            kind,
            values["behind"],
            values["suite"],
            packages=_names(values["packages"]),
            without=tuple(map(checked_name, _names(values["without"]))),
            port=int(values["port"]),
        )


def _names(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(filter(None, text.split("+")))))


class Plan:
    """The hosts of a lab, and the networks that they are on."""

    def __init__(self, specs: list[str]) -> None:
        self.hosts: dict[str, Host] = {}
        self.guarded: dict[str, Network] = {}
        for member, spec in enumerate(specs, start=11):
            host = Host.parse(spec, member)
            if host.name in self.hosts:
                raise LabError(f"host `{host.name}` is named twice")
            if host.behind:
                if host.behind not in self.hosts:
                    raise LabError(f"`{spec}`: name the bastion `{host.behind}` before it")
                self.guarded.setdefault(host.behind, Network(len(self.guarded) + 1))
            self.hosts[host.name] = host

    def ssh_network(self, host: Host) -> Network:
        return self.guarded[host.behind] if host.behind else FRONT

    def address(self, host: Host) -> str:
        return self.ssh_network(host).ipv4(host.member)

    def interfaces(self, host: Host) -> list[Network]:
        """As in a cloud, a bastion's first interface is the private one."""
        private = [self.guarded[host.name]] if host.name in self.guarded else []
        return [*private, self.ssh_network(host)]

    def jumps(self, host: Host) -> list[Host]:
        if not host.behind:
            return []
        bastion = self.hosts[host.behind]
        return [*self.jumps(bastion), bastion]


class Folder:
    """Where a running lab keeps its files."""

    def __init__(self, name: str) -> None:
        self.name = checked_name(name)
        self.path = STATE / name
        self.home = self.path / "home"
        self.key = self.home / ".ssh/id_ed25519"
        self.log = self.path / "lab.log"
        self.lock = self.path / "lock"
        self.supervisor_pid = self.path / "supervisor.pid"
        self.init_pid = self.path / "init.pid"
        self.cgroups = self.path / "cgroups"

    def host(self, name: str) -> Path:
        return self.path / "hosts" / name
