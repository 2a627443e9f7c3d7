"""The tables of docs/reference/performance.md, from the results."""

import operator
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from .fleets import DELAY, FLEETS
from .results import Cases, Measurement, Results
from .rows import INVENTORIES, MIXED_TASKS
from .tools import ANSIBLE, FLOOR, KSPRAY, MITOGEN, PYINFRA

# The work, what is measured of it, how, and its bound.
Target = tuple[str, str, Callable[[], float], str, float]

BOUNDS = {"at least": operator.ge, "at most": operator.le}


def figure(number: float) -> str:
    """Three digits, without an exponent."""
    return f"{float(f'{number:.3g}'):,g}"


def targets(cases: Cases) -> Iterator[Target]:
    def own(case: str) -> Measurement:
        return cases[case][KSPRAY]

    def faster(work: str, case: str, peer: str, bound: float) -> Target:
        timed = cases.get(case, {}).get(peer)
        label = f"times as fast as {peer}{' †' if timed and timed.extrapolated_from else ''}"
        return work, label, lambda: cases[case][peer].seconds / own(case).seconds, "at least", bound

    def near_floor(work: str, case: str, bound: float) -> Target:
        def ratio() -> float:
            return own(case).seconds / cases[case][FLOOR].seconds

        return work, "times the shell script's time", ratio, "at most", bound

    def beside(work: str, label: str, case: str, other: str, bound: float) -> Target:
        def ratio() -> float:
            return own(f"plans, {case}").seconds / own(f"plans, {other}").seconds

        return work, label, ratio, "at most", bound

    def growth(name: str, sizes: tuple[int, int]) -> float:
        few, many = (own(f"{name}, {size} hosts").seconds / size for size in sizes)
        return many / few

    def clocked_trips() -> float:
        waited = own("delay, converged").seconds - own("delay, one command").seconds
        return (waited / DELAY + 1) / MIXED_TASKS

    def counted_trips() -> float:
        return own("delay, converged").samples[-1].round_trips / MIXED_TASKS

    for phase in ("first", "converged"):
        work, case = f"Mixed, {phase} run", f"mixed, {phase}"
        for peer, bound in ((ANSIBLE, 100), (MITOGEN, 20), (PYINFRA, 10)):
            yield faster(work, case, peer, bound)
        yield near_floor(work, case, 2)
    for case in ("first run", "every file edited"):
        yield beside(f"Mixed, {case}", "times its time without undo", case, f"{case}, no undo", 1.1)
    for case in ("plan, fresh hosts", "plan, converged"):
        yield beside(f"Mixed, {case}", "times the converged run", case, "converged run", 1.2)
    work = "Mixed, converged, 50 ms away"
    yield work, "round trips a task, counted", counted_trips, "at most", 0.3
    yield work, "time a task, in round trips", clocked_trips, "at most", 0.3
    yield faster("1,000 small files", "small files", ANSIBLE, 200)
    yield near_floor("1,000 small files", "small files", 1.5)
    yield faster("One 1 GiB file", "large file", "scp", 1)
    work, fleet = "Through one bastion", f"bastion, {FLEETS[1]} hosts"
    yield work, "time a host, 250 over 25", lambda: growth("bastion", FLEETS), "at most", 1.2
    yield work, "MiB a host at 250", lambda: own(fleet).peak_mib / FLEETS[1], "at most", 1
    work, many = "Templates over the inventory", f"inventory, {INVENTORIES[1]} hosts"
    label = "time a host, 5,000 over 500"
    yield work, label, lambda: growth("inventory", INVENTORIES), "at most", 1.2
    yield work, "MiB at 5,000", lambda: own(many).peak_mib, "at most", 1024
    yield faster("1,000 skipped tasks", "skipped", ANSIBLE, 1000)
    label = "ms to the first connection"
    yield "Start-up", label, lambda: own("start-up").seconds * 1000, "at most", 50
    work = "Cluster of 3 nodes"
    yield work, "seconds to Ready", lambda: own("cluster, first").seconds, "at most", 45
    yield work, "seconds, converged", lambda: own("cluster, converged").seconds, "at most", 2


def target_rows(cases: Cases) -> Iterator[list[str]]:
    yield ["Work", "Measure", "Result", "Target", "Met"]
    for work, label, measure, relation, bound in targets(cases):
        try:
            result = measure()
            shown, verdict = figure(result), "yes" if BOUNDS[relation](result, bound) else "**no**"
        except KeyError:
            shown, verdict = "not run", ""
        yield [work, label, shown, f"{relation} {bound:,g}", verdict]


def measurement_rows(cases: Cases) -> Iterator[list[str]]:
    yield ["Case", "Tool", "Seconds", "Spread, or timed sizes", "CPU seconds", "Peak MiB"]
    for case, tools in cases.items():
        for tool, one in tools.items():
            times = sorted(sample.seconds for sample in one.samples)
            if one.extrapolated_from:
                timed = one.extrapolated_from.items()
                basis = "† " + ", ".join(f"{figure(took)} s at {size}" for size, took in timed)
            elif len(times) > 1:
                basis = f"{figure(times[0])}–{figure(times[-1])} in {len(times)} runs"
            else:
                basis = "one run"
            costs = [figure(cost) if cost else "" for cost in (one.cpu_seconds, one.peak_mib)]
            yield [case, tool, figure(one.seconds), basis, *costs]


def markdown(rows: Iterator[list[str]]) -> str:
    head = next(rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def rewrite(page: Path, results: Results, has_chart: bool) -> None:
    """Replaces what stands between the marks."""
    summary = [
        "![Seconds for the mixed workload, by tool](performance.svg)\n" if has_chart else "",
        markdown(target_rows(results.cases)),
        "† The peer's time is extrapolated from two smaller sizes.\n",
        "".join(f"- {name}: {value}\n" for name, value in results.about.items()),
    ]
    text = "\n".join(filter(None, summary))
    marked = re.compile(r"(<!-- summary -->\n).*?(<!-- end -->)", re.DOTALL)
    page.write_text(marked.sub(lambda it: f"{it[1]}\n{text}\n{it[2]}", page.read_text()))
