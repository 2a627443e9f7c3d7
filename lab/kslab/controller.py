"""The controller's side of a lab: its keys and inventory, and commands run there."""

import json
import os
import re
from pathlib import Path
from typing import NoReturn

from . import linux, machine
from .boot import PATH
from .common import LabError, run, write
from .model import FRONT, GATEWAY, USER, Folder, Host, Plan

# Settings of the caller that would lead out of the lab, or into the caller's own files.
FOREIGN = re.compile(r"SSH_AUTH_SOCK|KUBECONFIG|XDG_\w+_HOME|(?i:(https?|all|no)_proxy)")


def _new_key(path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path)
    return path.with_suffix(".pub").read_text().strip()


def _jump(plan: Plan, host: Host) -> str:
    return f"{USER}@{plan.address(host)}" + ("" if host.port == 22 else f":{host.port}")


def write_files(lab: Folder, plan: Plan) -> None:
    (lab.path / "hosts").mkdir(mode=0o700)
    (lab.path / "bin").mkdir()
    _new_key(lab.key)
    known_hosts, addresses = "", {}
    names = f"127.0.0.1 localhost\n::1 localhost\n{FRONT.ipv4(GATEWAY)} controller\n"
    inventory = "all:\n  hosts:\n"
    for host in plan.hosts.values():
        networks = plan.interfaces(host)
        own = [a for net in networks for a in (net.ipv4(host.member), net.ipv6(host.member))]
        public_key = _new_key(lab.host(host.name) / "host_key")
        known = [name if host.port == 22 else f"[{name}]:{host.port}" for name in (host.name, *own)]
        known_hosts += f"{','.join(known)} {public_key}\n"
        addresses[host.name] = plan.address(host)
        names += f"{plan.address(host)} {host.name}\n"
        inventory += f"    {host.name}:\n      ansible_host: {plan.address(host)}\n"
        inventory += f"      ansible_user: {USER}\n"
        if host.port != 22:
            inventory += f"      ansible_port: {host.port}\n"
        if jumps := ",".join(_jump(plan, jump) for jump in plan.jumps(host)):
            inventory += f"      ansible_ssh_common_args: -o ProxyJump={jumps}\n"
    write(lab.home / ".ssh/known_hosts", known_hosts)
    write(lab.path / "inventory.yaml", inventory)
    write(lab.path / "addresses.json", json.dumps(addresses))
    write(lab.path / "etc/hosts", names)
    # OpenSSH finds its files through the user database, not through $HOME.
    passwd = Path("/etc/passwd").read_text()
    write(
        lab.path / "etc/passwd", re.sub(r"(?m)^(root(:[^:]*){4}):[^:]*", rf"\1:{lab.home}", passwd)
    )


def network_namespace(lab: Folder) -> Path:
    return Path(f"/proc/{lab.init_pid.read_text()}/ns/net")


def execute(lab: Folder, command: list[str]) -> NoReturn:
    """Replaces this process with `command`, on the lab's network and with the lab's home."""
    linux.enter(network_namespace(lab))
    linux.private_mounts()
    for name in ("hosts", "passwd"):
        linux.bind(lab.path / "etc" / name, f"/etc/{name}")
    environment = {name: value for name, value in os.environ.items() if not FOREIGN.fullmatch(name)}
    environment |= {"HOME": str(lab.home), "LAB": str(lab.path)}
    environment["PATH"] = f"{lab.path}/bin:{environment['PATH']}"
    linux.execute(command, environment)


def shell(lab: Folder, host: str, command: list[str]) -> NoReturn:
    """Replaces this process with `command`, as root in a host."""
    pid = lab.host(host) / "pid"
    if not pid.exists():
        raise LabError(f"lab `{lab.name}` has no running host `{host}`")
    if login := machine.login(lab, host, command):
        linux.execute(login, {"PATH": PATH, "TERM": os.environ.get("TERM", "dumb")})
    spaces = ["--user", "--mount", "--net", "--uts", "--ipc", "--pid", "--cgroup"]
    environment = {"PATH": PATH, "HOME": "/root", "TERM": os.environ.get("TERM", "dumb")}
    linux.execute(["nsenter", "--target", pid.read_text(), *spaces, "--", *command], environment)
