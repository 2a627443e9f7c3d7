"""What goes into each image. Libraries and tools come from the hosts' root folders."""

import re
from pathlib import Path

from ..common import cached, run
from ..model import Host
from ..roots import root_folder
from .oci import OCI, Files, Image

WORKLOAD = "lab.test/library/busybox:latest"
LOADER = "lib64/ld-linux-x86-64.so.2"


def _root(kind: str) -> Path:
    return root_folder(Host(kind, 0, kind))


def _copied(root: Path, names: list[str]) -> Files:
    """Files of `root` by their names there, which may be links that only work inside it."""
    paths = [f"/{name}" for name in names]
    real = run("chroot", root, "realpath", *paths).splitlines()
    return {name: root / path.lstrip("/") for name, path in zip(names, real, strict=True)}


def _libraries(listing: str) -> list[str]:
    return re.findall(r"\s/(\S+) \(0x", listing)


def _with_libraries(root: Path, programs: list[str]) -> Files:
    listing = run("chroot", root, "ldd", *(f"/{name}" for name in programs))
    return _copied(root, sorted({*programs, *_libraries(listing)}))


def _shell() -> Files:
    root = _root("busybox")
    applets = run("chroot", root, "/bin/busybox", "--list").split()
    links: Files = {f"bin/{applet}": "busybox" for applet in applets}
    # That root has no ldd. This variable is what ldd itself sets.
    listing = run("chroot", root, "env", "LD_TRACE_LOADED_OBJECTS=1", "/bin/busybox")
    return links | _copied(root, ["bin/busybox", *_libraries(listing)])


def control_plane(program: Path) -> Image:
    # conda-forge's programs link no library, but still start through the loader.
    loader = _copied(_root("node"), [LOADER])
    return Image.build([loader, {f"usr/local/bin/{program.name}": program}], {})


def _netfilter_tools() -> Files:
    root = _root("node")
    extensions = [str(path.relative_to(root)) for path in root.glob("usr/lib/*/xtables/*.so")]
    tools = _with_libraries(root, ["usr/sbin/xtables-nft-multi", "usr/sbin/nft", *extensions])
    tools |= _copied(root, ["etc/protocols"])
    for family in ("iptables", "ip6tables"):
        for suffix in ("", "-save", "-restore"):
            tools[f"usr/sbin/{family}{suffix}"] = "xtables-nft-multi"
    return tools


def kube_proxy(program: Path) -> Image:
    return Image.build([_netfilter_tools(), {"usr/local/bin/kube-proxy": program}], {})


def flannel(program: Path) -> Image:
    own: Files = {"opt/bin/flanneld": program}
    return Image.build([_shell(), _netfilter_tools(), own], {"Entrypoint": ["/opt/bin/flanneld"]})


def flannel_cni_plugin(program: Path) -> Image:
    return Image.build([_shell(), {"flannel": program}], {"Cmd": ["sh"]})


def lone_program(program: Path, place: str) -> Image:
    return Image.build([{place: program}], {"Entrypoint": [f"/{place}"]})


def coredns(program: Path) -> Image:
    return Image.build([{"coredns": program}], {"Entrypoint": ["/coredns"]})


def pause() -> Image:
    script = "trap exit INT TERM; while :; do sleep 86400 & wait; done"
    return Image.build([_shell()], {"Entrypoint": ["/bin/sh", "-c", script], "User": "65535:65535"})


def busybox() -> Image:
    return Image.build([_shell(), {"tmp/.keep": b""}], {"Cmd": ["sh"]}, OCI)


def workload_archive() -> Path:
    def build(folder: Path) -> None:
        (folder / "busybox.tar").write_bytes(busybox().archive(WORKLOAD))

    return cached("workload-1", build) / "busybox.tar"
