"""Runs generated playbooks under both tools, and shrinks those on which they differ."""

import difflib
import hashlib
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import excuses
from oracle import Oracle
from projects import Generator, Project, Task, as_case, in_use
from recorder import language
from recorder.sandbox import Tool, ansible
from shrink import shrink

AT_ONCE = os.cpu_count() or 1
NEEDED = {
    "cmd",
    "play.yml",
    "hosts",
    "gather_facts",
    "name",
    "role",
    "file",
    "msg",
    "that",
    "delay",
    "f",
    "v",
}
ACTIONS = {"debug", "fail", "assert", "set_fact", "raw", "meta", "block", "quiet"}
REFUSALS = ("== exit 1", "== exit 250")
# What only concerns the wording of lines, and Ansible's private fields.
WORDING = [
    (r"^FAILED - RETRYING: .*\n", ""),
    (r"^(failed: \[(\w+).*\n(?:\w+: \[\2.*item=.*\n)*)fatal: \[\2.*\n", r"\1"),
    (r"^(skipping: \[\w+) -> \w+", r"\1"),
    (r"(_ansible_\w+|\w*exception|deprecations) | warnings\b", ""),
]


def essence(transcript: str) -> list[str]:
    for pattern, replacement in WORDING:
        transcript = re.sub(pattern, replacement, transcript, flags=re.MULTILINE)
    return transcript.splitlines()


def sums_up_items(line: str, before: str) -> bool:
    """The second of `WORDING`, which misses lines that other hosts have come between."""
    header, is_fatal, _ = line.partition(" fatal: ")
    return bool(is_fatal) and before.startswith(header) and "item=" in before


def by_host(lines: list[str]) -> list[str]:
    """What is left of a transcript when hosts go at their own pace."""
    header, results = "", []
    for line in lines:
        if line.startswith(("TASK", "RUNNING")):
            header = line
        elif line.startswith("PLAY"):
            # Ansible does not repeat a header, even in the next batch.
            continue
        elif found := re.match(r"\w+: \[(\w+)", line):
            results.append((found[1], f"{header} {line}"))
        elif not line.startswith("included"):
            results.append(("", line))
    ordered = sorted(results, key=lambda result: result[0])
    return [
        line
        for (_, before), (_, line) in pairwise([("", ""), *ordered])
        if not sums_up_items(line, before)
    ]


def only_prints(task: Task) -> bool:
    return "debug" in task and not task.keys() & {"notify", "failed_when", "until"}


def without_tasks(tree: Any, is_idle: Callable[[Task], bool]) -> Any:
    if isinstance(tree, dict):
        return {
            key: value if "handlers" in key else without_tasks(value, is_idle)
            for key, value in tree.items()
        }
    if isinstance(tree, list):
        kept = [it for it in tree if not (isinstance(it, dict) and is_idle(it))]
        return [without_tasks(it, is_idle) for it in kept or tree[:1]]
    return tree


class Comparison:
    def __init__(self, kspray: Tool, oracle: Oracle, kept: Path) -> None:
        self.kspray, self.oracle, self.kept = kspray, oracle, kept
        kept.mkdir(parents=True, exist_ok=True)

    def theirs(self, case: str, anew: bool = False) -> str:
        recording = self.kept / hashlib.sha256(case.encode()).hexdigest()[:16]
        if anew or not recording.exists():
            recording.write_text(self.oracle.observe(case))
        return recording.read_text()

    def sides(self, project: Project) -> list[list[str]]:
        case = as_case(project)
        texts = self.theirs(case), language.observe_text(case, self.kspray)[0]
        sides = [essence(text) for text in texts]
        return [by_host(side) for side in sides] if "strategy" in case else sides

    def differences(self, project: Project) -> list[str]:
        sides = self.sides(project)
        return list(difflib.unified_diff(sides[0], sides[1], "Ansible", "kspray", lineterm=""))

    def shrunk(self, project: Project) -> Project:
        def may_go(path: tuple[object, ...]) -> bool:
            return (
                len(path) > 1
                and path[-1] not in NEEDED | ACTIONS
                and not re.match("(include|import)_", str(path[-1]))
            )

        def is_refused(project: Project) -> bool:
            text = self.theirs(as_case(project))
            return "PLAY RECAP" not in text or text.rstrip().endswith(REFUSALS)

        was_refused = is_refused(project)

        def still_differs(smaller: Project) -> bool:
            return bool(self.differences(smaller)) and is_refused(smaller) == was_refused

        # Most tasks only print, so whole groups of them are tried first.
        for is_idle in (lambda task: "debug" in task and len(task) == 2, only_prints):
            if still_differs(fewer := without_tasks(project, is_idle)):
                project = fewer
        smaller: Project = shrink(in_use(project), may_go, still_differs)
        return smaller


def run(
    kspray: Tool, seeds: list[str], kept: Path, shrinks: bool, say: Callable[[str], None]
) -> int:
    """Returns how many differ."""
    oracle = Oracle(ansible(kspray.dialect), AT_ONCE)
    comparison = Comparison(kspray, oracle, kept)

    def explain(seed: str) -> str:
        project = Generator(seed).project()
        if not comparison.differences(project):
            return ""
        # What one host sees of another within a task is a matter of timing under Ansible.
        comparison.theirs(as_case(project), anew=True)
        if not (found := comparison.differences(project)):
            return ""
        if words := excuses.of_playbook(project, found, comparison.differences):
            say(f"# {seed} differs as documented: {words}")
            return ""
        if shrinks:
            project = comparison.shrunk(project)
        return "\n".join([f"# {seed}", as_case(project), *comparison.differences(project), ""])

    differing = 0
    with oracle.running, ThreadPoolExecutor(AT_ONCE) as pool:
        for explanation in filter(None, pool.map(explain, seeds)):
            differing += 1
            say(explanation)
    return differing
