"""Bridges, veth pairs and taps. Each network is a namespace with no route out."""

import fcntl
import os
import signal
import struct
from pathlib import Path

from . import linux
from .common import run
from .model import FRONT, GATEWAY, Host, Network, Plan

_TUNSETIFF = 0x400454CA
_TAP_WITH_VIRTIO_HEADERS = 0x0002 | 0x1000 | 0x4000


def _ip(namespace: Path, commands: list[str]) -> None:
    run("nsenter", f"--net={namespace}", "ip", "-batch", "-", stdin="\n".join(commands) + "\n")


def _addresses(device: str, network: Network, member: int) -> list[str]:
    return [
        f"address add {network.ipv4(member)}/16 broadcast + dev {device}",
        f"address add {network.ipv6(member)}/64 dev {device} nodad",
        f"link set {device} up",
    ]


def _new_namespace() -> Path:
    reader, writer = os.pipe()

    def hold() -> int:
        linux.unshare(linux.NEW_NET)
        os.write(writer, str(linux.machine_pid()).encode())
        signal.pause()
        return 0

    linux.fork(hold)
    os.close(writer)
    with open(reader) as pipe:
        return Path(f"/proc/{int(os.read(pipe.fileno(), 32))}/ns/net")


class Switches:
    """The lab's bridges. The caller's network namespace becomes the controller's."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.cables = 0
        self.namespaces = {FRONT: Path(f"/proc/{linux.machine_pid()}/ns/net")}
        self.namespaces |= {network: _new_namespace() for network in plan.guarded.values()}
        for network, namespace in self.namespaces.items():
            # A fixed MAC address: a bridge's would otherwise follow its ports.
            bridge = f"link add lab0 address {network.mac(GATEWAY)} type bridge mcast_snooping 0"
            _ip(namespace, ["link set lo up", bridge, *_addresses("lab0", network, GATEWAY)])

    def plug(self, host: Host, pid: int) -> None:
        inside = Path(f"/proc/{pid}/ns/net")
        networks = self.plan.interfaces(host)
        setup = ["link set lo up"]
        for index, network in enumerate(networks):
            self.cables += 1
            port, device = f"port{self.cables}", f"eth{index}"
            peer = f"peer name {device} address {network.mac(host.member)} netns {inside}"
            cable = [f"link add {port} type veth {peer}", f"link set {port} master lab0 up"]
            _ip(self.namespaces[network], cable)
            setup += _addresses(device, network, host.member)
        setup.append(f"route add default via {networks[0].ipv4(GATEWAY)}")
        setup.append(f"route add default via {networks[0].ipv6(GATEWAY)}")
        _ip(inside, setup)

    def tap(self, network: Network) -> int:
        """Returns the descriptor of a new tap on the network's bridge. It lasts while open."""
        self.cables += 1
        port, namespace = f"port{self.cables}", self.namespaces[network]
        tap = os.open("/dev/net/tun", os.O_RDWR)
        fcntl.ioctl(
            tap, _TUNSETIFF, struct.pack("16sH22x", port.encode(), _TAP_WITH_VIRTIO_HEADERS)
        )
        _ip(self.namespaces[FRONT], [f"link set {port} netns {namespace}"])
        _ip(namespace, [f"link set {port} master lab0 up"])
        return tap
