"""The tables of docs/reference/performance.md, from the results."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

from .fleets import DELAY, FLEETS, RECEIVERS, SSH
from .projects import PHASES, ROLES
from .results import Cases, Measurement, Results
from .rows import INVENTORIES, MIXED_TASKS
from .tools import ANSIBLE, FLOOR, KSPRAY, MITOGEN, PYINFRA

# The work, what is measured of it, how, and its bound.
Target = tuple[str, str, Callable[[], float], str, float]

BOUNDS = {"at least": operator.ge, "at most": operator.le}


def figure(number: float) -> str:
    """Three digits, without an exponent."""
    return f"{float(f'{number:.3g}'):,g}"


def role_cases(phase: str) -> list[str]:
    return [f"role {name}, {phase}" for name in ROLES]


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
        return work, label, over(f"plans, {case}", f"plans, {other}"), "at most", bound

    def growth(name: str, sizes: tuple[int, ...]) -> float:
        """The most that a host's time grows from any size to a larger one."""
        times = [own(f"{name}, {size} hosts").seconds / size for size in sizes]
        return max(many / few for few, many in combinations(times, 2))

    def over(case: str, other: str, tool: str = KSPRAY) -> Callable[[], float]:
        return lambda: own(case).seconds / cases[other][tool].seconds

    def above_floor(work: str, all_cases: list[str]) -> Target:
        def ratio() -> float:
            runs = [own(case) for case in all_cases]
            return sum(run.seconds for run in runs) / sum(run.floor_seconds for run in runs)

        return work, "times its floor", ratio, "at most", 1.2

    def roles_faster(phase: str, peer: str) -> float:
        """In total, over the roles that the peer ran."""
        ran = [cases[case] for case in role_cases(phase) if peer in cases[case]]
        if not ran:
            raise KeyError(peer)
        return sum(it[peer].seconds for it in ran) / sum(it[KSPRAY].seconds for it in ran)

    def least_gain() -> float:
        return min(cases[it][ANSIBLE].seconds / own(it).seconds for it in role_cases("converged"))

    def clocked_trips() -> float:
        waited = own("delay, converged").seconds - own("delay, one command").seconds
        return (waited / DELAY + 1) / MIXED_TASKS

    def counted_trips() -> float:
        return own("delay, converged").samples[-1].round_trips / MIXED_TASKS

    yield faster("Kubespray, first run", "Kubespray, first", ANSIBLE, 8)
    yield above_floor("Kubespray, first run", ["Kubespray, first"])
    yield faster("Kubespray, converged", "Kubespray, converged", ANSIBLE, 25)
    yield above_floor(f"{len(ROLES)} public roles, first run", role_cases("first"))
    work = f"{len(ROLES)} public roles, converged"
    for peer, bound in ((ANSIBLE, 50), (MITOGEN, 15)):
        gain = partial(roles_faster, "converged", peer)
        yield work, f"times as fast as {peer}", gain, "at least", bound
    yield work, f"times as fast as {ANSIBLE}, the least", least_gain, "at least", 15
    yield faster("Facts of 100 hosts", "facts", ANSIBLE, 30)
    yield faster("200 tasks of Python modules", "python modules", MITOGEN, 1)
    yield faster("100 templates", "templates", MITOGEN, 40)
    for phase in ("first", "converged"):
        work, case = f"Mixed, {phase} run", f"mixed, {phase}"
        for peer, bound in ((ANSIBLE, 100), (MITOGEN, 20), (PYINFRA, 10)):
            yield faster(work, case, peer, bound)
        yield near_floor(work, case, 1.2 if phase == "first" else 2)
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
    work, fleet = "Through one bastion", f"bastion, {FLEETS[-1]} hosts"
    yield (
        work,
        "growth of a host's time, 25 to 100 to 250",
        lambda: growth("bastion", FLEETS),
        "at most",
        1.2,
    )
    yield work, "MiB a host at 250", lambda: own(fleet).peak_mib / FLEETS[-1], "at most", 1
    work, label = "1,000 hosts, 50 ms away, converged", f"times parallel `{SSH}`"
    yield work, label, over("thousand", "thousand", SSH), "at most", 2
    yield work, "MiB", lambda: own("thousand").peak_mib, "at most", 1024
    copies = over(f"artifact, {RECEIVERS} hosts", "artifact, 1 hosts")
    yield "200 MB to 20 hosts, over 100 Mbit/s", "times one copy's time", copies, "at most", 2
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


def project_rows(cases: Cases) -> Iterator[list[str]]:
    tools = (KSPRAY, ANSIBLE, MITOGEN)
    yield ["Seconds", "Floor", *tools]

    def row(name: str, all_cases: list[str]) -> list[str]:
        def total(tool: str, seconds: Callable[[Measurement], float]) -> str:
            runs = [cases.get(case, {}).get(tool) for case in all_cases]
            return figure(sum(seconds(run) for run in runs if run)) if all(runs) else "not run"

        floor = total(KSPRAY, operator.attrgetter("floor_seconds"))
        return [name, floor, *(total(tool, operator.attrgetter("seconds")) for tool in tools)]

    for phase in PHASES:
        yield row(f"Kubespray's cluster.yml, {phase} run", [f"Kubespray, {phase}"])
    for phase in PHASES:
        yield row(f"{len(ROLES)} public roles, {phase} run", role_cases(phase))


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
        markdown(project_rows(results.cases)),
        "![Seconds for the mixed workload, by tool](performance.svg)\n" if has_chart else "",
        markdown(target_rows(results.cases)),
        "† The peer's time is extrapolated from two smaller sizes.\n",
        "".join(f"- {name}: {value}\n" for name, value in results.about.items()),
    ]
    text = "\n".join(filter(None, summary))
    marked = re.compile(r"(<!-- summary -->\n).*?(<!-- end -->)", re.DOTALL)
    page.write_text(marked.sub(lambda it: f"{it[1]}\n{text}\n{it[2]}", page.read_text()))
