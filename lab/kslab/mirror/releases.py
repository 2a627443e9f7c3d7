"""Cached parts of the mirror. Each has `files/`, `registry/` and `versions.json`.

Paths, archive layouts and checksum files follow those of the upstream releases.
"""

import json
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import apt
from ..common import LabError, cached, run, write
from . import images
from .oci import ARCHITECTURE, Files, compress, sha256, tar

# Raise this when a change here, or to an image, must reach mirrors that are already cached.
RECIPE = 1
# The first Debian suite with containerd 2.
SUITE = "forky"
# Its etcd is the one to upgrade from.
OLD_SUITE = "trixie"
CNI_PLUGINS = "1.3.0"
COREDNS = "1.8.4"
LINUX = f"linux-{ARCHITECTURE}"
# No archive packages flannel, so the user builds these and names their folder.
PROGRAMS_SETTING = "KSPRAY_LAB_PROGRAMS"
FLANNEL_PROGRAMS = ("flanneld", "flannel")
# Those of the built-in add-ons, each with its image and its place in that.
ADDON_PROGRAMS = {
    "kube-vip": ("kube-vip/kube-vip", "kube-vip"),
    "kube-vip-cloud-provider": ("kube-vip/kube-vip-cloud-provider", "kube-vip-cloud-provider"),
    "local-path-provisioner": ("rancher/local-path-provisioner", "usr/bin/local-path-provisioner"),
    "metrics-server": ("metrics-server/metrics-server", "metrics-server"),
}
ADDONS = Path(__file__).resolve().parents[3] / "addons"
HELM = "4.2.0"


def can_build() -> bool:
    if os.environ.get("KSPRAY_LAB_SOURCE") == "official":
        return False
    return bool(shutil.which("micromamba")) and apt.is_debian() and platform.machine() == "x86_64"


def networks() -> list[str]:
    """The pod networks that the mirror can serve, the best first."""
    return ["flannel", "kubenet"] if _has_builds(*FLANNEL_PROGRAMS) else ["kubenet"]


def _has_builds(*names: str) -> bool:
    folder = os.environ.get(PROGRAMS_SETTING)
    return folder is not None and all(Path(folder, name).exists() for name in names)


def left_out() -> list[str]:
    """What the tests and the demo cannot run on this machine, as it is set up."""
    if not can_build():
        return ["the tests that need the lab's mirror; the demo's cluster takes official releases"]
    needs = {
        "flannel (the demo's cluster runs on kubenet)": FLANNEL_PROGRAMS,
        "the built-in add-ons": tuple(ADDON_PROGRAMS),
        "FreeBSD's tools": ("bsd",),
        "the CIS benchmark": ("kube-bench",),
    }
    lacking = (what for what, names in needs.items() if not _has_builds(*names))
    return [f"{what}, since {PROGRAMS_SETTING} has no builds for that" for what in lacking]


def parts(versions: str, network: str) -> list[Path]:
    """The folders of a mirror for comma-separated Kubernetes versions."""
    if not can_build():
        raise LabError(
            "the mirror needs Debian on x86-64, micromamba, and no KSPRAY_LAB_SOURCE=official"
        )
    if network not in networks():
        hint = f"set {PROGRAMS_SETTING}" if network == "flannel" else "use the official releases"
        raise LabError(f"the mirror has no {network}: {hint} (see docs/internals/testing.md)")
    found = [_part("runtime", _runtime), _part(f"helm-{HELM}", _helm)]
    if _has_builds(*ADDON_PROGRAMS):
        times = repr([_own_build(name).stat().st_mtime for name in ADDON_PROGRAMS])
        found.append(_part(f"addons-{sha256(times.encode())[:12]}", _addons))
    if network == "flannel":
        programs = [_own_build(name) for name in FLANNEL_PROGRAMS]
        key = sha256(b"".join(program.read_bytes() for program in programs))[:12]
        found.append(_part(f"flannel-{key}", partial(_flannel, programs)))
    if "," in versions:
        found.append(_part("old-etcd", _old_etcd))
    for version in versions.split(","):
        if not re.fullmatch(r"\d+\.\d+\.\d+", version):
            raise LabError(f"`{version}` is not a Kubernetes version such as 1.34.3")
        found.append(_part(f"kubernetes-{version}", partial(_kubernetes, version)))
    return found


def _part(name: str, fill: Callable[[Path, Path], dict[str, str]]) -> Path:
    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            write(folder / "versions.json", json.dumps(fill(folder, Path(scratch))))

    return cached(f"mirror/{name}-{RECIPE}", build)


def _conda(prefix: Path, *packages: str) -> None:
    options = ["--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
    run("micromamba", "create", *options, "--prefix", prefix, *packages)


def _publish(path: Path, data: bytes) -> str:
    """Writes a download, and returns its line as sha256sum prints it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return f"{sha256(data)}  {path.name}\n"


def _others(*names: str) -> str:
    """Lines for a release's other downloads, which the mirror lists but does not hold."""
    return "".join(f"{sha256(name.encode())}  {name}\n" for name in names)


def _kubernetes(version: str, part: Path, scratch: Path) -> dict[str, str]:
    _conda(
        scratch / "env", *(f"kubernetes-{name}={version}" for name in ("server", "node", "client"))
    )
    programs = scratch / "env/bin"
    release = part / f"files/dl.k8s.io/release/v{version}/bin/linux/{ARCHITECTURE}"
    for name in ("kubeadm", "kubelet", "kubectl"):
        line = _publish(release / name, (programs / name).read_bytes())
        write(release / f"{name}.sha256", line.split()[0])
    for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler"):
        images.control_plane(programs / name).store(part / "registry", name, f"v{version}")
    images.kube_proxy(programs / "kube-proxy").store(part / "registry", "kube-proxy", f"v{version}")
    return {"kubernetes": version}


def _own_build(name: str) -> Path:
    program = Path(os.environ[PROGRAMS_SETTING], name)
    if not program.is_file():
        raise LabError(f"{PROGRAMS_SETTING}: {program} is missing (see docs/internals/testing.md)")
    return program


def _flannel(programs: list[Path], part: Path, _scratch: Path) -> dict[str, str]:
    daemon, plugin = programs
    registry = part / "registry"
    images.flannel(daemon).store(registry, "flannel-io/flannel", "lab")
    images.flannel_cni_plugin(plugin).store(registry, "flannel-io/flannel-cni-plugin", "lab")
    (part / "files").mkdir()
    return {}


def _addons(part: Path, _scratch: Path) -> dict[str, str]:
    declared = "".join(path.read_text() for path in ADDONS.glob("*/addon.yaml"))
    for name, (repository, place) in ADDON_PROGRAMS.items():
        tags = re.findall(f"/{repository}:(.*)", declared)
        images.lone_program(_own_build(name), place).store(part / "registry", repository, *tags)
    (part / "files").mkdir()
    return {}


def _helm(part: Path, scratch: Path) -> dict[str, str]:
    _conda(scratch / "env", f"kubernetes-helm={HELM}")
    archive = part / f"files/get.helm.sh/helm-v{HELM}-{LINUX}.tar.gz"
    packed = compress(tar({f"{LINUX}/helm": scratch / "env/bin/helm"}))
    write(archive.with_name(f"{archive.name}.sha256sum"), _publish(archive, packed))
    (part / "registry").mkdir()
    return {}


def _github_release(part: Path, repository: str, version: str) -> Path:
    return part / "files/github.com" / repository / f"releases/download/v{version}"


def _old_etcd(part: Path, scratch: Path) -> dict[str, str]:
    etcd = apt.unpack(OLD_SUITE, ["etcd-server", "etcd-client"], scratch)["etcd-server"]
    _etcd(_github_release(part, "etcd-io/etcd", etcd), etcd, scratch / "usr/bin")
    (part / "registry").mkdir()
    return {"etcd": etcd}


def _runtime(part: Path, scratch: Path) -> dict[str, str]:
    versions = apt.unpack(SUITE, ["containerd", "etcd-server", "etcd-client"], scratch)
    # Newer builds of runc need a newer libc or libseccomp than the nodes have.
    versions |= apt.unpack(apt.machine_suite(), ["runc", "docker-registry"], scratch)
    _conda(scratch / "env", f"cni-plugins={CNI_PLUGINS}", f"coredns={COREDNS}")

    release = partial(_github_release, part)
    containerd, etcd, runc = versions["containerd"], versions["etcd-server"], versions["runc"]
    _containerd(release("containerd/containerd", containerd), containerd, scratch / "usr/bin")
    _etcd(release("etcd-io/etcd", etcd), etcd, scratch / "usr/bin")
    _runc(release("opencontainers/runc", runc), scratch / "usr/sbin/runc")
    _cni_plugins(release("containernetworking/plugins", CNI_PLUGINS), scratch / "env/lib/cni")

    registry = part / "registry"
    images.coredns(scratch / "env/bin/coredns").store(registry, "coredns/coredns", f"v{COREDNS}")
    images.pause().store(registry, "pause", "3.10", "3.10.1")
    images.busybox().store(registry, "library/busybox", "latest")
    shutil.copy(scratch / "usr/bin/docker-registry", part)
    return {
        "containerd": containerd,
        "etcd": etcd,
        "runc": runc,
        "cni": CNI_PLUGINS,
        "coredns": COREDNS,
    }


def _containerd(release: Path, version: str, programs: Path) -> None:
    names = ("containerd", "containerd-shim-runc-v2", "ctr")
    archive = compress(tar({f"bin/{name}": programs / name for name in names}))
    for flavour in ("containerd", "containerd-static"):
        name = f"{flavour}-{version}-{LINUX}.tar.gz"
        write(release / f"{name}.sha256sum", _publish(release / name, archive))


def _etcd(release: Path, version: str, programs: Path) -> None:
    top = f"etcd-v{version}-{LINUX}"
    files: Files = {f"{top}/{name}": programs / name for name in ("etcd", "etcdctl", "etcdutl")}
    files |= {f"{top}/README.md": b"", f"{top}/Documentation/README.md": b""}
    line = _publish(release / f"{top}.tar.gz", compress(tar(files)))
    before, after = f"etcd-v{version}-darwin-amd64.zip", f"etcd-v{version}-linux-arm64.tar.gz"
    write(release / "SHA256SUMS", _others(before) + line + _others(after))


def _runc(release: Path, program: Path) -> None:
    line = _publish(release / f"runc.{ARCHITECTURE}", program.read_bytes())
    # Upstream's list is clear-signed. This one has that frame, with no real signature.
    write(
        release / "runc.sha256sum",
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n"
        f"{line}{_others('runc.arm64', 'runc.tar.xz')}"
        "-----BEGIN PGP SIGNATURE-----\n\nbm90IHNpZ25lZA==\n-----END PGP SIGNATURE-----\n",
    )


def _cni_plugins(release: Path, plugins: Path) -> None:
    name = f"cni-plugins-{LINUX}-v{CNI_PLUGINS}.tgz"
    archive = compress(tar({f"./{plugin.name}": plugin for plugin in plugins.iterdir()}))
    write(release / f"{name}.sha256", _publish(release / name, archive))
