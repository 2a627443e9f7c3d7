"""The command line."""

import argparse
import difflib
import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from recorder import conformance, inventory, language, surface, templates
from recorder.sandbox import DIALECTS, NEWEST, TESTS, Tool, ansible, departures


@dataclass(frozen=True)
class Case:
    """It has a recording of the newest dialect, and of each that differs from the next newer."""

    path: Path
    recording: Callable[[Path, str], Path]
    observe: Callable[[Path, Tool], tuple[str, str]]

    def record(self) -> None:
        answers = [self.observe(self.path, ansible(dialect))[0] for dialect in DIALECTS]
        for dialect in DIALECTS:
            self.recording(self.path, dialect).unlink(missing_ok=True)
        for dialect, answer in departures(answers):
            self.recording(self.path, dialect).write_text(answer)

    def differences(self, tool: Tool) -> list[str]:
        nearest = DIALECTS[DIALECTS.index(tool.dialect) :: -1]
        recording = next(filter(Path.exists, (self.recording(self.path, it) for it in nearest)))
        observed, complaints = self.observe(self.path, tool)
        sides = recording.read_text().split("\n"), observed.split("\n")
        lines = list(difflib.unified_diff(*sides, str(recording), "observed", lineterm=""))
        return lines + [f"stderr: {line}" for line in complaints.splitlines()[-5:] if lines]


def cases() -> list[Case]:
    texts = sorted(TESTS.glob("language/cases/*.txt"))
    folders = sorted(TESTS.glob("conformance/cases/*"))
    return [Case(path, language.recording, language.observe) for path in texts] + [
        Case(path, conformance.recording, conformance.observe) for path in folders
    ]


def record_on_hosts(path: Path) -> None:
    """These need a lab, which the test that compares them starts."""
    module = "system" if path.match("system/cases/*") else "files::recorded"
    test = ["cargo", "test", "--test", "it", "--", "--include-ignored", "--exact"]
    test.append(f"{module}::{path.stem}")
    playbook = ansible(NEWEST).path / "ansible-playbook"
    subprocess.run(test, cwd=TESTS, env=os.environ | {"RECORD_WITH": str(playbook)}, check=True)


def record(path: Path) -> None:
    fillers: dict[Path, Callable[[Path], None]] = {
        TESTS / "inventory": inventory.fill,
        TESTS / "templates": templates.fill,
        TESTS / "it/files/cases": record_on_hosts,
        TESTS / "it/system/cases": record_on_hosts,
    }
    if path.parent in fillers:
        fillers[path.parent](path)
    elif case := next((case for case in cases() if case.path == path), None):
        case.record()
    else:
        raise SystemExit(f"{path} is no case or table of cases")


def compare(tool: Tool, prefixes: list[str]) -> int:
    chosen = [case for case in cases() if case.path.name.startswith(tuple(prefixes))]
    agreeing = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for lines in pool.map(lambda case: case.differences(tool), chosen):
            agreeing += not lines
            print("".join(f"{line}\n" for line in lines), end="", flush=True)
    print(f"{agreeing} of {len(chosen)} cases agree with ansible-core {tool.dialect}")
    return 0 if chosen and agreeing == len(chosen) else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/recordings")
    commands = parser.add_subparsers(dest="command", required=True)
    recording = commands.add_parser("record", help="run real Ansible, and write down what it did")
    recording.add_argument("paths", nargs="+", type=Path, metavar="CASE")
    comparing = commands.add_parser("compare", help="run the language and conformance cases")
    comparing.add_argument("--dialect", choices=DIALECTS, default=NEWEST)
    comparing.add_argument("--own-ansible", action="store_true", help="for plugins, the dialect's")
    comparing.add_argument("kspray", type=Path)
    comparing.add_argument("prefixes", nargs="*", metavar="PREFIX", default=[""])
    commands.add_parser("surface", help="write the page on the documented names")
    args = parser.parse_args()
    if args.command == "surface":
        surface.write()
        return 0
    if args.command == "compare":
        if args.own_ansible:
            os.environ["KSPRAY_PYTHON"] = str(ansible(args.dialect).path / "python")
        return compare(Tool(args.kspray.absolute(), args.dialect), args.prefixes)
    for path in args.paths:
        record(path.resolve())
    return 0
