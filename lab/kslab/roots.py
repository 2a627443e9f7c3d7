"""Cached root folders, one for each suite and set of packages."""

import hashlib
import os
import shutil
import stat
from pathlib import Path

from . import apt
from .common import ID_BASE, cached, write
from .confine import FOLDER, run_confined
from .model import USER, Host

# Raise this when a change here must reach root folders that are already cached.
RECIPE = 1

LIGHT = ["openssh-server", "sudo", "procps", "iproute2"]
BUSYBOX = ["busybox", "dropbear-bin", "sudo"]
NODE = [
    *LIGHT,
    *["systemd", "systemd-sysv", "libpam-systemd", "dbus", "kmod", "cron", "tzdata", "netbase"],
    *["iptables", "nftables", "iputils-ping", "ca-certificates", "curl", "less"],
]
MACHINE_SUITE = "trixie"
MACHINE = [*NODE, "linux-image-cloud-amd64", "udev", "systemd-resolved", "apparmor", "e2fsprogs"]
# Each would cost an emulated machine seconds at every boot or login.
MACHINE_MASKED_UNITS = [
    "serial-getty@ttyS0.service",
    "getty@tty1.service",
    "user@.service",
    "e2scrub_reap.service",
    "e2scrub_all.timer",
    "dpkg-db-backup.timer",
    "fstrim.timer",
]
# These would only fail, or wait, without real hardware.
MASKED_UNITS = [
    "console-getty.service",
    "getty-static.service",
    "sys-kernel-config.mount",
    "sys-kernel-debug.mount",
    "sys-kernel-tracing.mount",
    "systemd-journald-audit.socket",
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
]


def root_folder(host: Host) -> Path:
    bases = {"busybox": BUSYBOX, "node": NODE, "machine": MACHINE}
    family = host.kind if host.kind in bases else "light"
    packages = sorted({*bases.get(family, LIGHT), *host.packages})
    suite = host.suite or (MACHINE_SUITE if family == "machine" else apt.machine_suite())
    key = hashlib.sha256(repr((RECIPE, packages)).encode()).hexdigest()[:12]

    def build(root: Path) -> None:
        # A machine runs Debian even on Ubuntu. mmdebstrap knows where that archive is.
        is_foreign = family == "machine" and not apt.is_debian()
        _bootstrap(root, suite, packages, [] if is_foreign else [apt.source_line(suite)])
        _add_user(root)
        if family == "busybox":
            _leave_only_busybox(root, [*BUSYBOX, *host.packages])
        if family == "node":
            _mask(root, MASKED_UNITS)
            (root / "usr/lib/modules").mkdir(exist_ok=True)
        if family == "machine":
            _set_up_machine(root)
        _shift_owners(root)

    return cached(f"roots/{suite}-{family}-{key}", build)


def _bootstrap(root: Path, suite: str, packages: list[str], sources: list[str]) -> None:
    os.chown(root, ID_BASE, ID_BASE)
    run_confined(
        root,
        *["mmdebstrap", "--mode=root", "--variant=minbase", "--skip=chroot/mount/sys"],
        f"--include={','.join(packages)}",
        *(f"--aptopt={line}" for line in apt.validity_settings()),
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale")),
        *[suite, str(FOLDER), *sources],
    )
    for key in root.glob("etc/ssh/ssh_host_*"):
        key.unlink()
    write(root / "etc/apt/sources.list", "")
    write(root / "etc/resolv.conf", "")
    (root / "var/log/lab").mkdir()
    shutil.rmtree(root / "dev")
    (root / "dev").mkdir()


def _run_in(root: Path, *command: str) -> str:
    return run_confined(root, "chroot", FOLDER, *command)


def _mask(root: Path, units: list[str]) -> None:
    for unit in units:
        (root / "etc/systemd/system" / unit).symlink_to("/dev/null")


def _set_up_machine(root: Path) -> None:
    _run_in(root, "systemctl", "enable", "systemd-networkd", "systemd-resolved")
    # Firewalls start switched off, so that one root folder serves tests of each.
    for firewall in ("firewalld", "ufw"):
        if (root / f"usr/lib/systemd/system/{firewall}.service").exists():
            _run_in(root, "systemctl", "disable", firewall)
    _mask(root, [*MASKED_UNITS, *MACHINE_MASKED_UNITS])


def _add_user(root: Path) -> None:
    _run_in(root, "useradd", "--create-home", "--uid=1000", "--password=*", USER)
    write(root / "etc/sudoers.d" / USER, f"{USER} ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440)
    logging = "Defaults logfile=/var/log/lab/sudo.log, loglinelen=0, !fqdn\n"
    write(root / "etc/sudoers.d/lab-log", logging, 0o440)


def _leave_only_busybox(root: Path, packages: list[str]) -> None:
    """Removes every program but those of `packages`, and links busybox's in their place."""
    keep = {Path(line).name for line in _run_in(root, "dpkg", "-L", *packages).splitlines()}
    keep.add("unix_chkpwd")  # PAM runs it for sudo.
    for folder in ("bin", "sbin", "usr/bin", "usr/sbin"):
        for program in (root / folder).iterdir():
            if program.name not in keep:
                program.unlink()
    _run_in(root, "/bin/busybox", "--install", "-s", "/bin")
    for folder in ("etc/apt", "var/lib/apt", "var/lib/dpkg"):
        shutil.rmtree(root / folder)
    (root / "etc/debian_version").unlink()
    write(root / "usr/lib/os-release", 'ID=busybox\nNAME="BusyBox"\n')
    passwd = root / "etc/passwd"
    passwd.write_text(passwd.read_text().replace("/bin/bash", "/bin/sh"))


def _shift_owners(root: Path) -> None:
    """Hands over what the lab itself has written."""
    for path in [root, *_walk(root)]:
        before = path.lstat()
        # A hard link is met more than once.
        if before.st_uid < ID_BASE:
            os.lchown(path, ID_BASE + before.st_uid, ID_BASE + before.st_gid)
            if before.st_mode & (stat.S_ISUID | stat.S_ISGID):
                path.chmod(before.st_mode)


def _walk(root: Path) -> list[Path]:
    return [Path(top, name) for top, folders, files in os.walk(root) for name in folders + files]
