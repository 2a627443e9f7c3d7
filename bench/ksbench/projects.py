"""The benchmarks of other people's projects, which run unmodified from the user's own copies."""

import hashlib
import json
import os
import re
import sys
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .bench import Bench
from .lab import LAB, ROOT, WORKLOADS, Command, Failure, Lab, output
from .results import Cases, Measurement
from .tools import ANSIBLE, KSPRAY, MITOGEN, Tools

SETTING = "KSPRAY_BENCH_PROJECTS"
PHASES = ("first", "converged")
KUBERNETES = (ROOT / "lab/demo/kubernetes-version").read_text().strip()
NODE = "node,packages=python3-apt+python3-debian+acl+locales"
# What roles expect of a server: a key of each kind, and a log of logins.
AS_A_SERVER = "ssh-keygen -A && touch /var/log/auth.log"
# By role: its dialect, the packages that it installs, and its variables.
ROLES = json.loads((WORKLOADS / "public-roles.json").read_text())
RECIPE = ROOT / "lab/kubespray"


def _named_folder(setting: str, name: str) -> Path:
    if setting not in os.environ or not (path := Path(os.environ[setting], name)).exists():
        raise Failure(f"{setting} names no folder with {name}: see docs/internals/benchmark.md")
    return path.resolve()


def _archive(packages: list[str]) -> Path:
    return Path(output([LAB, "archive", f"host:{NODE}", *packages]).strip())


@contextmanager
def _nodes(bench: Bench, names: list[str], archive: Path, dialect: str) -> Iterator[Tools]:
    """Fresh nodes, whose apt knows the archive."""
    with bench.tools([f"{name}:{NODE}" for name in names], "--mirror", KUBERNETES) as tools:
        tools.dialect = dialect
        (tools.lab.folder / "mirror/files/debian").symlink_to(archive)
        source = "deb [trusted=yes] http://10.77.0.1/debian ./"
        tools.lab.on_hosts(f"echo '{source}' >/etc/apt/sources.list && {AS_A_SERVER}")
        for name in names:
            output([LAB, "shell", tools.lab.folder.name, name, "--", "apt-get", "update"])
        yield tools


def _publish(lab: Lab, name: str, members: dict[str, Path]) -> Path:
    """Serves the programs as a tar file."""
    path = lab.folder / "mirror/files" / name
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for member, program in members.items():
            archive.add(program, member)
    return path


def _compare(
    bench: Bench, case: str, fresh: Callable[[str], Iterator[tuple[Lab, Command]]]
) -> Cases:
    """Each tool runs twice on hosts of its own, and must count what kspray counts."""
    cases: Cases = {f"{case}, {phase}": {} for phase in PHASES}
    recaps: dict[str, list[str]] = {}
    for tool in bench.among([KSPRAY, ANSIBLE, MITOGEN]):
        try:
            for name, (lab, command) in zip(cases, fresh(tool), strict=True):
                sample = lab.time(command)
                print(f"  {name}, {tool}: {sample.seconds}", file=sys.stderr)
                recap = re.findall(
                    r"ok=\d+|changed=\d+", lab.log.read_text().split("PLAY RECAP")[1]
                )
                if recaps.setdefault(name, recap) != recap:
                    raise Failure(f"{name}: {tool} counts {recap}, and kspray {recaps[name]}")
                cases[name][tool] = Measurement([sample])
        except Failure as failure:
            if tool != MITOGEN:
                raise
            print(f"  Mitogen cannot run {case}: {failure}", file=sys.stderr)
    return cases


def roles(bench: Bench) -> Cases:
    archive = _archive([package for role in ROLES.values() for package in role["packages"]])
    paths = {
        "ROLES_PATH": _named_folder(SETTING, "roles"),
        "COLLECTIONS_PATH": _named_folder(SETTING, "collections"),
    }
    cases: Cases = {}
    for name in ROLES:

        def fresh(tool: str, name: str = name) -> Iterator[tuple[Lab, Command]]:
            role = ROLES[name]
            with _nodes(bench, ["host"], archive, role["dialect"]) as tools:
                lab, variables = tools.lab, role["variables"]
                if name.endswith("node_exporter"):
                    variables = variables | _node_exporter_release(lab, archive)
                play = {"hosts": "all", "become": True, "roles": [name]}
                (lab.scratch / "play.yml").write_text(json.dumps([play]))
                arguments: Command = ["play.yml", "-i", lab.inventory, "-e", json.dumps(variables)]
                for _ in PHASES:
                    yield lab, [*tools.program(tool, 1, **paths), *arguments]

        cases |= _compare(bench, f"role {name}", fresh)
    return cases


def _node_exporter_release(lab: Lab, archive: Path) -> dict[str, str]:
    """Serves Debian's build as a release, and gives the variables that lead there."""
    unpacked = lab.scratch / "unpacked"
    output(["dpkg-deb", "--extract", next(archive.glob("prometheus-node-exporter_*")), unpacked])
    program = unpacked / "usr/bin/prometheus-node-exporter"
    release = _publish(lab, "node_exporter.tar.gz", {"release/node_exporter": program})
    digest = hashlib.sha256(release.read_bytes()).hexdigest()
    release.with_name("sha256sums.txt").write_text(f"{digest}  {release.name}\n")
    return {
        "node_exporter_binary_url": f"http://10.77.0.1/{release.name}",
        "node_exporter_checksums_url": "http://10.77.0.1/sha256sums.txt",
        "node_exporter_local_cache_path": str(lab.scratch / "cache"),
    }


def kubespray(bench: Bench) -> Cases:
    project = _named_folder(SETTING, "kubespray")
    crictl = _named_folder("KSPRAY_LAB_PROGRAMS", "crictl")
    archive = _archive((RECIPE / "packages").read_text().split())

    def fresh(tool: str) -> Iterator[tuple[Lab, Command]]:
        with _nodes(bench, ["node1", "node2"], archive, "2.18") as tools:
            lab = tools.lab
            lab.on_hosts((RECIPE / "node.sh").read_text())
            (lab.scratch / "groups.ini").write_text(
                "[etcd]\nnode1\n[kube_control_plane]\nnode1\n[kube_node]\nnode1\nnode2\n"
            )
            settings = {
                "CONFIG": project / "ansible.cfg",
                "CACHE_PLUGIN_CONNECTION": lab.scratch / "facts",
            }
            (lab.scratch / "downloads.yml").write_text(
                output([RECIPE / "downloads", lab.folder, crictl])
            )
            variables = ["-e", f"@{RECIPE}/variables.yml", "-e", "@downloads.yml"]
            inventories = ["-i", str(lab.inventory), "-i", "groups.ini"]
            arguments: Command = [project / "cluster.yml", "--become", *inventories, *variables]
            for _ in PHASES:
                yield lab, [*tools.program(tool, 2, **settings), *arguments]

    return _compare(bench, "Kubespray", fresh)
