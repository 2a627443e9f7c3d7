"""The `bench/run` command."""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from . import chart, fleets, projects, rows, tables
from .bench import Bench
from .lab import ROOT, Failure, output
from .results import Results
from .tools import ANSIBLE, DIALECT, MITOGEN, PYINFRA

PUBLISHED = ROOT / "bench/results.json"
ROWS = {
    row.__name__.replace("_", "-"): row
    for row in (
        *(rows.mixed, rows.plans, rows.small_files, rows.skipped, rows.inventory, rows.start_up),
        *(rows.large_file, rows.templates, rows.python_modules, rows.cluster),
        *(projects.roles, projects.kubespray),
        *(fleets.delay, fleets.artifact, fleets.facts, fleets.thousand, fleets.bastion),
    )
}


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description="Times kspray and its peers.")
    option = parser.add_argument
    option("rows", nargs="*", metavar="row", help=f"of {', '.join(ROWS)} (default: all)")
    option("--quick", action="store_true", help="fewer repeats, and smaller sizes for the peers")
    option("--hosts", type=int, default=10, help="how many, in the rows with peers")
    option("--kspray", type=Path, default=ROOT / "target/release/kspray")
    option("--peers", type=Path, default=ROOT / "target/peers", help="their Python environments")
    peers = (ANSIBLE, MITOGEN, PYINFRA)
    option("--without", action="append", default=[], choices=peers, help="keep its earlier times")
    option("--results", type=Path, default=PUBLISHED, help="if given, the docs are left alone")
    option("--redraw", action="store_true", help="only rewrite the docs from the results")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    return args


def _about(bench: Bench) -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    ssh = subprocess.run(["ssh", "-V"], capture_output=True, text=True, check=False).stderr.split()[
        0
    ]
    peers = (ROOT / f"bench/peers/{DIALECT}.txt").read_text().split()
    processor = model[1] if model else os.uname().machine
    return {
        "Command": "`make bench BENCH_FLAGS=--quick`" if bench.is_quick else "`make bench`",
        "Machine": f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB, "
        f"Linux {os.uname().release.split('-')[0]}",
        "Hosts": str(bench.hosts),
        "Versions": ", ".join([output([bench.kspray, "--version"]).strip(), *peers, ssh])
        .replace("==", " ")
        .replace("_", " "),
    }


def _save(results: Results, path: Path) -> None:
    results.save(path)
    if path == PUBLISHED:
        has_chart = chart.PANELS.keys() <= results.cases.keys()
        tables.rewrite(ROOT / "docs/reference/performance.md", results, has_chart)
        if has_chart:
            (ROOT / "docs/reference/performance.svg").write_text(chart.draw(results))


def _measure(args: argparse.Namespace) -> list[str]:
    """Saves the results after each row, and returns the rows that failed."""
    if os.geteuid() != 0:
        os.execvp("sudo", ["sudo", "-E", "env", f"PATH={os.environ['PATH']}", *sys.argv])
    os.umask(0o022)
    bench = Bench(args.kspray.resolve(), args.peers.resolve(), args.quick, args.hosts, args.without)
    results, failed = Results(_about(bench), {}), []
    # Some rows may be measured again, but never mixed with those of another set-up.
    if args.rows and args.results.exists():
        earlier = Results.load(args.results)
        results = earlier if earlier.about == results.about else results
    for name in args.rows or ROWS:
        start = time.monotonic()
        print(f"{name}:", file=sys.stderr)
        try:
            for case, tools in ROWS[name](bench).items():
                results.cases.setdefault(case, {}).update(tools)
        except Failure as failure:
            print(f"  failed: {failure}", file=sys.stderr)
            failed.append(name)
        _save(results, args.results)
        print(f"  took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return failed


def main() -> None:
    args = _parse()
    failed = [] if args.redraw else _measure(args)
    results = Results.load(args.results)
    _save(results, args.results)
    print(tables.markdown(tables.measurement_rows(results.cases)))
    print(tables.markdown(tables.target_rows(results.cases)), end="")
    if failed:
        sys.exit(f"bench: failed: {', '.join(failed)}")
