"""The `lab` command."""

import argparse
import os
import sys

from . import apt, controller, lifecycle
from .common import LabError, say
from .mirror.images import workload_archive
from .mirror.releases import can_build, left_out, networks, parts
from .mirror.server import Mirror
from .model import Folder, Host, Plan
from .roots import root_folder

HOST_HELP = """NAME[:OPTION,...]. Options: one of dash (the default), bash, busybox, node and
machine; behind=BASTION; packages=A+B; without=PROGRAM+PROGRAM; port=SSH_PORT; suite=SUITE"""
MIRROR_HELP = "serve upstream's files and images for these Kubernetes versions"
NETWORK_HELP = "the pod network of the mirror's spec: one that `lab networks` names"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab", description="Test hosts on one machine.")
    commands = parser.add_subparsers(dest="action", required=True)

    up = commands.add_parser("up", help="start a lab, and print its folder")
    up.add_argument("--owner", type=int, metavar="PID", help="end the lab when this process ends")
    up.add_argument("--mirror", metavar="VERSION,...", help=MIRROR_HELP)
    up.add_argument("--network", default="kubenet", help=NETWORK_HELP)
    up.add_argument("--tls", action="store_true", help="serve the mirror with a private CA")
    up.add_argument("--login", metavar="USER:PASSWORD", help="what the mirror's registry asks for")
    up.add_argument("lab")
    up.add_argument("hosts", nargs="*", metavar="host", help=HOST_HELP)

    run = commands.add_parser("exec", help="LAB -- COMMAND: run as the lab's controller")
    run.add_argument("lab")

    shell = commands.add_parser("shell", help="LAB HOST [-- COMMAND]: run as root in a host")
    shell.add_argument("lab")
    shell.add_argument("host")

    commands.add_parser("down", help="end a lab and remove its files").add_argument("lab")
    commands.add_parser("purge", help="remove the cache, if no lab is up")
    commands.add_parser("list", help="name the labs that are up")
    commands.add_parser("can-mirror", help="exit with 0 if this machine can build the mirror")
    commands.add_parser("networks", help="name the mirror's pod networks, the best first")
    commands.add_parser("left-out", help="say what cannot be tested on this machine")
    commands.add_parser("workload", help="write a busybox image, for `ctr images import -`")

    archive = commands.add_parser("archive", help="print a folder of packages for apt on a host")
    archive.add_argument("host", help=HOST_HELP)
    archive.add_argument("packages", nargs="+", metavar="package")

    prepare = commands.add_parser("prepare", help="build hosts' root folders ahead of time")
    prepare.add_argument("--mirror", metavar="VERSION,...", help="build this mirror too")
    prepare.add_argument("hosts", nargs="*", metavar="host", help=HOST_HELP)
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _parser()
    # argparse leaves over the hosts that follow an option.
    args, rest = parser.parse_known_args(words)
    if rest and (args.action != "up" or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        args.hosts += rest
    return args


def _running(name: str) -> Folder:
    lab = Folder(name)
    if not lifecycle.is_up(lab):
        raise LabError(f"lab `{name}` is not up")
    return lab


def _dispatch(args: argparse.Namespace, command: list[str]) -> None:
    match args.action:
        case "up":
            lab = Folder(args.lab)
            plan = Plan(args.hosts)
            mirror = None
            if args.mirror:
                served = parts(args.mirror, args.network)
                mirror = Mirror(served, args.network, args.tls, args.login)
            lifecycle.up(lab, plan, mirror, args.owner)
            print(lab.path)
        case "exec":
            controller.execute(_running(args.lab), command or ["bash"])
        case "shell":
            controller.shell(_running(args.lab), args.host, command or ["sh"])
        case "down":
            lifecycle.down(Folder(args.lab))
        case "purge":
            lifecycle.purge()
        case "list":
            for lab in filter(lifecycle.is_up, lifecycle.labs()):
                print(lab.name)
        case "prepare":
            for host in Plan(args.hosts).hosts.values():
                root_folder(host)
            if args.mirror:
                parts(args.mirror, networks()[0])
        case "archive":
            host = Host.parse(args.host, 0)
            print(apt.archive(root_folder(host), host.suite or apt.machine_suite(), args.packages))
        case "workload":
            sys.stdout.buffer.write(workload_archive().read_bytes())


def main() -> int:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    args = _parse(words[:split])
    if args.action == "can-mirror":
        return 0 if can_build() else 1
    if args.action == "networks":
        print(*networks(), sep="\n")
        return 0
    if args.action == "left-out":
        for what in left_out():
            print(f"Left out: {what}. See docs/internals/testing.md.")
        return 0
    if os.geteuid() != 0:
        os.execvp("sudo", ["sudo", "-E", "env", f"PATH={os.environ['PATH']}", *sys.argv])
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    os.umask(0o022)
    try:
        _dispatch(args, words[split + 1 :])
    except LabError as error:
        say(str(error))
        return 1
    return 0
