"""Tells the differences of playbooks and expressions that the docs own up to, by the docs' words."""

import re
from collections.abc import Callable
from typing import Any

from grammar import Expression
from justified import DOCS
from projects import Project

Calmer = Callable[[Any], Any]
IDLED = {"import_role", "include_role", "include_tasks"}


def without(*words: str) -> Calmer:
    """Takes out these keywords, and makes these `meta` tasks and imports idle."""

    def calm(tree: Any) -> Any:
        if isinstance(tree, dict) and IDLED & tree.keys() & {*words}:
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
    "May exit with 0 after a host has failed": [without(*ENDING), without_recovery],
    "When a failure spreads": [without(*SPREADING), without_recovery],
    "Under `any_errors_fatal`, an unreachable host": [without("any_errors_fatal"), all_reachable],
    "May overlook `max_fail_percentage`": [
        without("max_fail_percentage", "any_errors_fatal"),
        without("roles", *IDLED),
    ],
    "If a handler fails in a `flush_handlers`": [without("flush_handlers"), without_recovery],
    "Leaves a host failed if `end_host`": [without("end_host"), without_recovery],
    "Under `free`, lets hosts take turns": [without("strategy"), without("include_role")],
    "In a handler of a role that an included role imports": [
        without("vars"),
        without("import_role"),
        without_role_handlers,
    ],
    "Keeps the keywords of `import_role`": [
        without("when", "run_once", "apply"),
        without("import_role"),
        without_role_handlers,
    ],
}
# The same, if only the exit codes differ, and Ansible's is this one.
EXITS = {
    "May exit with 0 after a host has failed": (0, [without(*ENDING)]),
    "Exits with 2 if a `run_once` task": (2, [without("run_once"), without("ignore_unreachable")]),
}
# An expression's rule with its answer under Ansible must match the first pattern, and those of
# its parts the others.
EXPRESSIONS = {
    "`shuffle` of what is no list": ["shuffle"],
    "What `tojson` gave": ["(_yaml|regex_replace).* ==> error", "tojson"],
    "what `groupby` gave": ["_yaml.* ==> error", "groupby"],
    "`.count()` on a filter's result": [r"^<\w+>\.count.* ==> (0|error)$"],
    "A whole number past 64 bits": [r"==> -?\d{19,}$"],
    "`1`, `1.0` and `true` as keys": [r'^dict\(.* ==> .*"(true|1|1\.0)":'],
    "the lists that `unique` compares": [r"unique.* ==> \[\[", r"==> .*\b(true|1\.0)\b"],
    "has the type `Markup`": ['type_debug ==> "Markup"'],
    "`intersect` of lists that hold": [r"intersect.* ==> .*(\.0|true|false)\b"],
    "A tuple as a key": [r"^dict\(.* ==> error", "zip|items|dictsort|product|combinations|groupby"],
    "One list or mapping twice": ["_yaml.* ==> .*&id001"],
    "`urlsplit` and `is uri`": ["urlsplit.* ==> unprintable|is uri ==> true"],
    "`is uri` of `none`": ["", "urlsplit.* ==> unprintable"],
    "`subset` and `superset` of lists": ["is (sub|super)set.* ==> error"],
    "`combine`, `dict2items` and the like": ["", "combine|dict2items", r"^({|dict\(a).* ==> error"],
    "A failed or undefined entry": [
        r"(==|!=| in\b|'eq'|contains|zip|with\(\().* ==> ",
        r"(^\[<|^{|map\(|truncate).* ==> error",
    ],
}


def documented(words: str) -> str:
    assert words in DOCS, f"the docs no longer say: {words}"
    return words


def of_playbook(
    project: Project, found: list[str], differences: Callable[[Project], list[str]]
) -> str:
    theirs = [line[1:] for line in found[2:] if re.match(r"-|\+(?!== exit)", line)]
    exits = [(words, it) for words, (code, it) in EXITS.items() if theirs == [f"== exit {code}"]]
    for words, calmers in [*exits, *PLAYBOOKS.items()]:
        calmer = [calm(project) for calm in calmers]
        if project not in calmer and not any(map(differences, calmer)):
            return documented(words)
    return ""


def of_expression(expression: Expression, answers: dict[str, str]) -> str:
    whole, *parts = (
        f"{it.rule} ==> {answers[str(it)]}" for it in [expression, *expression.inner()]
    )
    for words, (first, *others) in EXPRESSIONS.items():
        if re.search(first, whole) and all(
            any(re.search(pattern, part) for part in parts) for pattern in others
        ):
            return documented(words)
    return ""
