"""A host's disk: an overlay of its root folder, with its own name and keys."""

import os
import uuid
from pathlib import Path

from . import linux
from .common import ID_BASE, LabError, run, write
from .model import FRONT, GATEWAY, USER, Folder, Host

LOG = "/var/log/lab/sshd.log"
OPENSSH = f"mkdir -p /run/sshd\n/usr/sbin/sshd -E {LOG}"
DROPBEAR = f"""\
dropbearconvert openssh dropbear /etc/ssh/ssh_host_ed25519_key /run/dropbear.key
dropbear -F -E -p {{port}} -r /run/dropbear.key -P /run/dropbear.pid 2>>{LOG} &"""
# A waiting shell reaps orphans, which is all that a light host needs of PID 1.
LIGHT_INIT = "#!/bin/sh\n{server}\nwhile :; do sleep 86400 & wait; done\n"


def prepare(lab: Folder, host: Host, lower: Path) -> None:
    folder = lab.host(host.name)
    root = folder / "root"
    for name in ("root", "upper", "work", "log"):
        (folder / name).mkdir()
        os.chown(folder / name, ID_BASE, ID_BASE)
    layers = f"lowerdir={lower},upperdir={folder}/upper,workdir={folder}/work"
    linux.mount("overlay", root, "overlay", 0, f"{layers},redirect_dir=on,volatile")
    if host.kind == "node":
        # containerd's overlays cannot have their upper folders on an overlay.
        run("cp", "--archive", "--reflink=auto", lower / "var", folder / "var")
        linux.bind(folder / "var", root / "var")
    linux.bind(folder / "log", root / "var/log/lab")
    _personalise(lab, host, root)
    for program in host.without:
        _remove_program(host, root, program)


def _remove_program(host: Host, root: Path, program: str) -> None:
    paths = [root / folder / program for folder in ("bin", "sbin", "usr/bin", "usr/sbin")]
    if not any(map(os.path.lexists, paths)):
        raise LabError(f"host `{host.name}` has no `{program}` to be without")
    for path in paths:
        path.unlink(missing_ok=True)


def _personalise(lab: Folder, host: Host, root: Path) -> None:
    def put(name: str, text: str, mode: int = 0o644, owner: int = 0) -> None:
        path = root / name
        owner += ID_BASE
        if not path.parent.exists():
            path.parent.mkdir()
            os.chown(path.parent, owner, owner)
        write(path, text, mode)
        os.chown(path, owner, owner)

    put("etc/hostname", f"{host.name}\n")
    put("etc/machine-id", f"{uuid.uuid4().hex}\n", 0o444)
    put("etc/hosts", f"127.0.0.1 localhost\n127.0.1.1 {host.name}\n::1 localhost ip6-localhost\n")
    # Nothing answers there, but CoreDNS refuses to start without an upstream.
    put("etc/resolv.conf", f"nameserver {FRONT.ipv4(GATEWAY)}\noptions timeout:1 attempts:1\n")
    put("var/log/lab/sshd.log", "")
    put("var/log/lab/sudo.log", "")

    login_key = lab.key.with_suffix(".pub").read_text()
    put("root/.ssh/authorized_keys", login_key, 0o600)
    put(f"home/{USER}/.ssh/authorized_keys", login_key, 0o600, owner=1000)
    host_key = lab.host(host.name) / "host_key"
    put("etc/ssh/ssh_host_ed25519_key", host_key.read_text(), 0o600)
    put("etc/ssh/ssh_host_ed25519_key.pub", host_key.with_suffix(".pub").read_text())

    if host.kind != "busybox":
        port = "" if host.port == 22 else f"Port {host.port}\n"
        put("etc/ssh/sshd_config.d/lab.conf", f"LogLevel VERBOSE\n{port}")
    if host.kind in ("node", "machine"):
        put("etc/default/ssh", f'SSHD_OPTS="-E {LOG}"\n')
    else:
        server = DROPBEAR.format(port=host.port) if host.kind == "busybox" else OPENSSH
        put("sbin/lab-init", LIGHT_INIT.format(server=server), 0o755)
    if host.kind in ("bash", "node", "machine"):
        passwd = (root / "etc/passwd").read_text()
        put("etc/passwd", passwd.replace(f"/home/{USER}:/bin/sh", f"/home/{USER}:/bin/bash"))
    if host.kind == "bash":
        (root / "bin/sh").unlink()
        (root / "bin/sh").symlink_to("bash")
        os.lchown(root / "bin/sh", ID_BASE, ID_BASE)
