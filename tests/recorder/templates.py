"""tests/templates: fills in the answers of tables of cases.

A line is CASE ==> ANSWER, then ==DIALECT=> ANSWER for each that differs from the next newer.
Lines that lack an answer are run.
A case is a list of expressions, or starts with `text:`, `when:`, `file:` or `with_NAME:`.
In a case, ⏎ is a line break. An answer is JSON, or `error`.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from recorder.sandbox import DIALECTS, NEWEST, TESTS, Sandbox, Tool, ansible, departures, sandbox

ARROW = " ==> "


def task(case: str, project: Path, number: int) -> dict[str, Any]:
    case = case.replace("⏎", "\n")
    kind, _, rest = case.partition(": ")
    if kind == "when":
        return {"debug": {"msg": True}, "when": rest}
    if kind == "text":
        return {"debug": {"msg": rest}}
    if kind == "file":
        (project / f"{number}.j2").write_text(rest)
        return {"template": {"src": f"{number}.j2", "dest": f"{project}/{number}.out"}}
    if kind.startswith("with_"):
        return {"debug": {"msg": "{{ [item] }}"}, kind: json.loads(rest)}
    return {"debug": {"msg": "{{ [" + case + "] }}"}}


def answer(case: str, result: dict[str, Any], output: Path) -> str:
    kind = case.partition(": ")[0]
    if result.get("failed") or result.get("msg") == "Hello world!":
        return "error"

    value: Any
    if kind == "when":
        value = not result.get("skipped")
    elif kind == "file":
        value = output.read_text()
    elif kind.startswith("with_"):
        value = [each.get("item") for each in result.get("results", [])]
    elif kind != "text" and isinstance(result.get("msg"), list):
        items = result["msg"]
        value = items[0] if len(items) == 1 else items
    else:
        value = result.get("msg")
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def results(tool: Tool, box: Sandbox, tasks: list[dict[str, Any]]) -> Any:
    """What each task registers."""
    shutil.copytree(TESTS / "templates/project", box.work, dirs_exist_ok=True)
    tasks = [task | {"register": f"r{n}"} for n, task in enumerate(tasks)]
    # Not from the output, in which 2.22 redacts what it takes for secrets.
    registered = ", ".join(task["register"] for task in tasks)
    content = "{{ [" + registered + "] | to_json | string }}"
    play = {
        "hosts": "a",
        "gather_facts": False,
        "connection": "local",
        "vars": {"ansible_python_interpreter": f"{tool.path}/python"},
        "ignore_errors": True,
        "tasks": [*tasks, {"copy": {"content": content, "dest": f"{box.work}/results"}}],
    }
    (box.work / "play.yml").write_text(json.dumps([play], ensure_ascii=False))
    done = box.run("ansible-playbook -i a,b, play.yml --vault-password-file password")
    if not (box.work / "results").exists():
        sys.exit(done.stdout[-2000:] + done.stderr)
    return json.loads((box.work / "results").read_text())


def answers(cases: list[str], found: Any, project: Path) -> list[str]:
    return [
        answer(case, result, project / f"{n}.out")
        for n, (case, result) in enumerate(zip(cases, found, strict=True))
    ]


def run(tool: Tool, cases: list[str]) -> list[str]:
    with sandbox(tool) as box:
        tasks = [task(case, box.work, n) for n, case in enumerate(cases)]
        return answers(cases, results(tool, box, tasks), box.work)


def run_in_one_loop(tool: Tool, expressions: list[str]) -> list[str]:
    """Faster than `run`, since Ansible forks for a task, and not for an item."""
    with sandbox(tool) as box:
        variables = {
            f"e{n}": task(case, box.work, n)["debug"]["msg"] for n, case in enumerate(expressions)
        }
        (box.work / "host_vars").mkdir(exist_ok=True)
        (box.work / "host_vars/a.json").write_text(json.dumps(variables, ensure_ascii=False))
        loop = {"debug": {"msg": "{{ lookup('vars', item) }}"}, "loop": list(variables)}
        return answers(expressions, results(tool, box, [loop])[0]["results"], box.work)


def arrow(dialect: str) -> str:
    return ARROW if dialect == NEWEST else f" =={dialect}=> "


def fill(table: Path) -> None:
    lines = table.read_text().split("\n")
    cases = [line for line in lines if line and line[0] != "#" and ARROW not in line]
    if not cases:
        return
    columns = [run(ansible(dialect), cases) for dialect in DIALECTS]
    filled = {
        case: case + "".join(arrow(dialect) + text for dialect, text in departures(answers))
        for case, *answers in zip(cases, *columns, strict=True)
    }
    table.write_text("\n".join(filled.get(line, line) for line in lines))
