"""A cgroup subtree for each node, which its systemd may treat as the whole."""

import os
from pathlib import Path

from . import linux
from .common import ID_BASE
from .model import Folder

TOP = Path("/sys/fs/cgroup")
LIMITS = {"memory.limit_in_bytes": "4G", "memory.max": "4G", "pids.max": "8192"}


def _is_v2() -> bool:
    return (TOP / "cgroup.controllers").exists()


def _v1_hierarchies() -> list[tuple[str, str, str]]:
    """Each mounted hierarchy's folder name and controllers, and our place in it."""
    found = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, place = line.split(":", 2)
        name = controllers.removeprefix("name=") or "unified"
        if (TOP / name).is_dir():
            found.append((name, controllers, place.lstrip("/")))
    return found


def _make(group: Path) -> None:
    if _is_v2():
        offered = (group.parent / "cgroup.controllers").read_text().split()
        enable = " ".join(f"+{controller}" for controller in offered)
        (group.parent / "cgroup.subtree_control").write_text(enable)
    group.mkdir()
    if not _is_v2():
        # A new cpuset is empty, and takes no process until it is filled.
        for name in ("cpuset.cpus", "cpuset.mems"):
            if (group / name).exists():
                (group / name).write_text((group.parent / name).read_text())


def _groups(lab: Folder, node: str) -> list[Path]:
    # In v2 a group with processes, such as our own, cannot pass controllers down.
    parents = [TOP] if _is_v2() else [TOP / name / place for name, _, place in _v1_hierarchies()]
    return [parent / f"kspray-lab.{lab.name}.{node}" for parent in parents]


def confine(lab: Folder, node: str, pid: int) -> None:
    """Moves a process into new, limited groups whose insides belong to the node's root."""
    for limited in _groups(lab, node):
        with lab.cgroups.open("a") as record:
            record.write(f"{limited}\n")
        _remove(limited)
        _make(limited)
        for name, value in LIMITS.items():
            if (limited / name).exists():
                (limited / name).write_text(value)
        delegated = limited / "node"
        _make(delegated)
        for path in [delegated, *delegated.iterdir()]:
            os.chown(path, ID_BASE, ID_BASE)
        (delegated / "cgroup.procs").write_text(str(pid))


def step_aside(lab: Folder, node: str, pid: int) -> None:
    """Takes systemd's parent out of the node's groups.

    systemd cannot see that process to move it, and in v2 it would keep all controllers
    from the groups below.
    """
    for limited in _groups(lab, node):
        _make(limited / "keeper")
        (limited / "keeper/cgroup.procs").write_text(str(pid))


def mount_in(root: Path) -> None:
    """Mounts the hierarchies as the machine has them. Runs in the node's namespaces."""
    top = root / TOP.relative_to("/")
    flags = linux.NO_SUID_DEV_EXEC
    if _is_v2():
        linux.mount("cgroup2", top, "cgroup2", flags)
        return
    linux.mount("tmpfs", top, "tmpfs", flags, "mode=755")
    for name, controllers, _ in _v1_hierarchies():
        (top / name).mkdir()
        linux.mount(
            "cgroup", top / name, "cgroup" if controllers else "cgroup2", flags, controllers
        )


def _remove(group: Path) -> None:
    for folder, _, _ in os.walk(group, topdown=False):
        os.rmdir(folder)


def remove_all(lab: Folder) -> None:
    if lab.cgroups.exists():
        for group in lab.cgroups.read_text().splitlines():
            _remove(Path(group))
