"""Tells the differences of playbooks and expressions that the docs own up to, by the docs' words."""

import re
from collections.abc import Callable
from typing import Any

from grammar import Expression
from justified import DOCS
from projects import Project

Calmer = Callable[[Any], Any]


def without(*words: str) -> Calmer:
    """Takes out these keywords, and makes these `meta` tasks and imports idle."""

    def calm(tree: Any) -> Any:
        if isinstance(tree, dict) and "import_role" in tree.keys() & words:
            return {"meta": "noop"}
        if isinstance(tree, dict):
            return {key: calm(value) for key, value in tree.items() if key not in words}
        if isinstance(tree, list):
            return [calm(item) for item in tree]
        return "noop" if tree in words else tree

    return calm


def without_recovery(tree: Any) -> Any:
    """`force_handlers` works as an `always`."""
    flags = [flag for flag in tree["cmd"] if flag != "--force-handlers"]
    return without("rescue", "always", "force_handlers")(tree) | {"cmd": flags}


def all_reachable(project: Project) -> Project:
    plays = [
        play | {"hosts": "web:db"} if play["hosts"] == "all" else play
        for play in project["play.yml"]
    ]
    return project | {"play.yml": plays}


def without_role_handlers(project: Project) -> Project:
    return {path: it for path, it in project.items() if "/handlers/" not in path}


SPREADING = ("any_errors_fatal", "run_once", "max_fail_percentage")
ENDING = ("end_play", "end_batch")
# A difference is excused if it needs each of the parts that these take out.
PLAYBOOKS: dict[str, list[Calmer]] = {
    "After `clear_host_errors`": [without("clear_host_errors")],
    "Exits with 0 if `end_play` or `end_batch`": [without(*ENDING), without_recovery],
    "When a failure spreads": [without(*SPREADING), without_recovery],
    "Under `any_errors_fatal`, an unreachable host": [without("any_errors_fatal"), all_reachable],
    "If a handler fails in a `flush_handlers`": [without("flush_handlers"), without_recovery],
    "Leaves a host failed if `end_host`": [without("end_host"), without_recovery],
    "Skips a role that has run, but not": [without("import_role"), without("allow_duplicates")],
    "In a handler of a role that an included role imports": [
        without("vars"),
        without("import_role"),
        without_role_handlers,
    ],
}
# Patterns of an expression's rule with its answer under Ansible.
EXPRESSIONS = {
    "`shuffle` of what is no list": r"shuffle",
    "`from_yaml` of what `tojson` gave": r"^<text> \| from_yaml ==> error",
    "`.count()` on a filter's result": r"^<list>\.count.* ==> (0|error)$",
    "A whole number past 64 bits": r"==> -?\d{19,}$",
    "`1`, `1.0` and `true` as keys": r'^dict\(.* ==> .*"(true|1|1\.0)":',
}


def documented(words: str) -> str:
    assert words in DOCS, f"the docs no longer say: {words}"
    return words


def of_playbook(project: Project, differs: Callable[[Project], bool]) -> str:
    for words, calmers in PLAYBOOKS.items():
        calmer = [calm(project) for calm in calmers]
        if project not in calmer and not any(map(differs, calmer)):
            return documented(words)
    return ""


def of_expression(expression: Expression, answer: str) -> str:
    for words, pattern in EXPRESSIONS.items():
        if re.search(pattern, f"{expression.rule} ==> {answer}"):
            return documented(words)
    return ""
