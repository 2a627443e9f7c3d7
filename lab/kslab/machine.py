"""Hosts with a kernel of their own: QEMU, on taps of the lab's bridges."""

import json
import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from . import linux
from .common import ID_BASE, LabError, write
from .confine import FOLDER, run_confined
from .model import FRONT, GATEWAY, Folder, Host, Network, Plan
from .network import Switches

QEMU = "qemu-system-x86_64"
KVM = Path("/dev/kvm")
START_SECONDS = 900
# The image is sparse.
DISK_SIZE = "32G"
KERNEL_OPTIONS = [
    *["root=/dev/vda", "rw", "console=ttyS0", "quiet", "panic=-1", "fsck.mode=skip"],
    # A starved guest must not take itself for broken.
    *["nowatchdog", "no_timer_check", "tsc=reliable", "systemd.default_timeout_start_sec=600"],
    *["mitigations=off", "init_on_alloc=0", "cryptomgr.notests"],
    # QEMU keeps translated code by its address, so random ones would have it translate each
    # program anew at every start.
    "norandmaps",
    # Go programs wake every few microseconds if they can, and each emulated switch is costly.
    *["highres=off", "preempt=none"],
]


def start(lab: Folder, host: Host, switches: Switches) -> int:
    """Makes an image of the host's root folder, and returns the child that runs it.

    A reboot happens inside that child, so the disk is kept.
    """
    if not shutil.which(QEMU):
        raise LabError(f"a machine needs {QEMU}: run `lab/setup machines`")
    folder = lab.host(host.name)
    _configure_network(folder / "root", host, switches.plan)
    _make_image(folder)
    _write_login(lab, host, switches)
    taps = {network: switches.tap(network) for network in switches.plan.interfaces(host)}
    reader, writer = os.pipe()

    def become_qemu() -> int:
        os.write(writer, str(linux.machine_pid()).encode())
        os.chdir(folder)
        console = os.open("log/console.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        os.dup2(console, 1)
        os.dup2(console, 2)
        for tap in taps.values():
            os.set_inheritable(tap, True)
        command = _command(host, taps)
        os.setgroups([KVM.stat().st_gid] if _has_kvm() else [])
        os.setresgid(ID_BASE, ID_BASE, ID_BASE)
        os.setresuid(ID_BASE, ID_BASE, ID_BASE)
        linux.execute(command, {"PATH": os.environ["PATH"]})

    child = linux.fork(become_qemu)
    for descriptor in (writer, *taps.values()):
        os.close(descriptor)
    with open(reader) as pipe:
        write(folder / "pid", pipe.read())
    return child


def _has_kvm() -> bool:
    """The device can exist on a processor that has no virtualisation."""
    return KVM.exists() and not {"vmx", "svm"}.isdisjoint(Path("/proc/cpuinfo").read_text().split())


def _command(host: Host, taps: dict[Network, int]) -> list[str]:
    if _has_kvm():
        processor = ["-accel", "kvm", "-cpu", "host"]
    else:
        # Emulated vector instructions are slower than the plain code that replaces them.
        processor = ["-accel", "tcg", "-cpu", "qemu64"]
    command = [
        *[QEMU, "-name", host.name, "-machine", "q35", *processor, "-smp", "2", "-m", "3G"],
        # Without -nodefaults, QEMU adds its user networking, which has a route out.
        *["-nodefaults", "-no-user-config", "-sandbox", "on", "-display", "none"],
        *["-serial", "stdio", "-device", "virtio-rng-pci"],
        *["-kernel", "vmlinuz", "-initrd", "initrd.img", "-append", " ".join(KERNEL_OPTIONS)],
        *["-drive", "file=disk.img,format=raw,if=virtio,cache=unsafe"],
    ]
    for network, tap in taps.items():
        command += ["-netdev", f"tap,id=tap{tap},fd={tap}"]
        command += [
            "-device",
            f"virtio-net-pci,netdev=tap{tap},mac={network.mac(host.member)},romfile=",
        ]
    return command


def _configure_network(root: Path, host: Host, plan: Plan) -> None:
    for index, network in enumerate(plan.interfaces(host)):
        lines = [
            *["[Match]", f"MACAddress={network.mac(host.member)}", "[Network]", "IPv6AcceptRA=no"],
            f"Address={network.ipv4(host.member)}/16",
            f"Address={network.ipv6(host.member)}/64",
        ]
        if index == 0:
            lines += [f"Gateway={network.ipv4(GATEWAY)}", f"Gateway={network.ipv6(GATEWAY)}"]
            lines += [f"DNS={FRONT.ipv4(GATEWAY)}"]
        path = root / f"etc/systemd/network/10-lab{index}.network"
        write(path, "\n".join(lines) + "\n")
        os.chown(path, ID_BASE, ID_BASE)
    (root / "etc/resolv.conf").unlink()
    (root / "etc/resolv.conf").symlink_to("../run/systemd/resolve/stub-resolv.conf")
    os.lchown(root / "etc/resolv.conf", ID_BASE, ID_BASE)


def _make_image(folder: Path) -> None:
    root = folder / "root"
    (folder / "disk.img").touch()
    for name in ("vmlinuz", "initrd.img"):
        shutil.copy(root / name, folder)
    for name in ("disk.img", "vmlinuz", "initrd.img"):
        os.chown(folder / name, ID_BASE, ID_BASE)
    # Its inode tables need no zeroing, which the guest would otherwise do in the background.
    options = ["-q", "-t", "ext4", "-E", "lazy_itable_init=0,lazy_journal_init=1", "-N", "262144"]
    # Seen from there, the files have the owners that the guest knows.
    run_confined(folder, "mke2fs", *options, "-d", FOLDER / "root", FOLDER / "disk.img", DISK_SIZE)


def _write_login(lab: Folder, host: Host, switches: Switches) -> None:
    """Logins start on the host's own network, so they need no bastion."""
    namespace = switches.namespaces[switches.plan.ssh_network(host)]
    options = {
        "BatchMode": "yes",
        "UserKnownHostsFile": lab.key.with_name("known_hosts"),
        "IdentityFile": lab.key,
        "Port": host.port,
        "ConnectTimeout": 120,
        "ServerAliveInterval": 30,
        # The cheapest to emulate.
        "KexAlgorithms": "curve25519-sha256",
    }
    ssh = ["ssh", "-F", "none", *(f"-o{name}={value}" for name, value in options.items())]
    command = ["nsenter", f"--net={namespace}", *ssh, f"root@{switches.plan.address(host)}"]
    write(lab.host(host.name) / "login.json", json.dumps(command))


def login(lab: Folder, name: str, command: list[str]) -> list[str] | None:
    """What runs `command` as root in a host, if that host is a machine."""
    path = lab.host(name) / "login.json"
    if not path.exists():
        return None
    terminal = ["-t"] if os.isatty(0) and os.isatty(1) else []
    return [*json.loads(path.read_text()), *terminal, "--", shlex.join(command)]


def wait_for_ssh(lab: Folder, host: Host) -> None:
    folder = lab.host(host.name)
    # An ended process has no such link, even before its parent has noticed.
    running = Path(f"/proc/{(folder / 'pid').read_text()}/ns/net")
    command = login(lab, host.name, ["true"])
    deadline = time.monotonic() + START_SECONDS
    while command and time.monotonic() < deadline and running.exists():
        if subprocess.run(command, capture_output=True, check=False).returncode == 0:
            return
        time.sleep(1)
    console = (folder / "log/console.log").read_text(errors="replace")
    raise LabError(f"host `{host.name}` takes no SSH login:\n{console[-4000:]}")
