"""Generates projects that exercise control flow. Their tasks only print, fail and set variables."""

import json
from collections.abc import Callable
from random import Random
from typing import Any

Task = dict[str, Any]
# The content of each file, by its path.
Project = dict[str, Any]

INVENTORY = """[web]
a v=host
b
[db]
c
[gone]
u ansible_connection=ssh ansible_host=127.0.0.1 ansible_port=1
[web:vars]
v=group
[all:vars]
ansible_connection=local
"""
ROLES = ["r1", "r2", "r3"]
TAGS = ["x", "y", "always", "never"]
NOTICES = ["h1", "h2", "h3", "topic"]
FLAGS = ["--check", "--tags x", "--tags x,y", "--skip-tags y", "--force-handlers", "--limit a,c"]
SOME_HOSTS = ["inventory_hostname == 'a'", "inventory_hostname != 'a'", "'db' in group_names"]
CONDITIONS: list[Any] = [*SOME_HOSTS, False, "f is defined", "f is not defined"]
OWN_STATE = [
    "{{ v | default('-') }} {{ w | default('-') }} {{ f | default('-') }}",
    "{{ v | default('-') }} {{ item | default('-') }} {{ role_name | default('-') }}",
    (
        "{{ r | default({}) | dict2items | selectattr('key', 'in', ['changed', 'failed', 'skipped', "
        "'attempts', 'rc', 'unreachable']) | items2dict | dictsort | join }}"
    ),
    "{{ r | default({}) | sort | join(' ') }}",
    "{{ r.results | default([]) | map('sort') | map('join', ' ') | join('; ') }}",
    "{{ ansible_failed_task.name | default('-') }} {{ ansible_failed_result.failed | default('-') }}",
    "{{ ansible_parent_role_names | default([]) | join }} {{ ansible_check_mode }}",
]
SHARED_STATE = [
    "{{ ansible_play_hosts | join }} {{ ansible_play_batch | join }}",
    "{{ hostvars.b.f | default('-') }} {{ hostvars.c.r is defined }}",
]
OWN_METAS = ["flush_handlers", "flush_handlers", "end_host", "noop"]
SHARED_METAS = ["end_play", "end_batch", "clear_host_errors", "clear_facts"]


class Generator:
    def __init__(self, seed: str) -> None:
        self.random = Random(seed)
        self.files: Project = {}
        self.names = 0
        # Under `free`, whatever one host does to another depends on timing.
        self.in_lockstep = not self.chance(0.15)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def name(self, kind: str) -> str:
        self.names += 1
        return f"{kind}{self.names}"

    def some(self, share: float, **keywords: Any) -> Task:
        return {name: value for name, value in keywords.items() if self.chance(share)}

    def variables(self) -> Task:
        return {self.pick("v", "v", "w"): self.name("set")}

    def selection(self) -> Task:
        when, tags = self.pick(*CONDITIONS), self.pick(*TAGS)
        return self.some(0.2, when=when) | self.some(0.12, tags=tags, vars=self.variables())

    def inheritable(self) -> Task:
        keywords = self.some(0.08, ignore_errors=True)
        keywords |= self.some(0.04, delegate_to=self.pick("b", "c", "localhost"))
        keywords |= self.some(0.03, check_mode=self.chance(0.5), ignore_unreachable=True)
        if self.in_lockstep:
            keywords |= self.some(0.05, run_once=True) | self.some(0.03, any_errors_fatal=True)
        return self.selection() | keywords

    def loop(self) -> Task:
        return self.some(0.15, loop=self.pick([1, 2], [1, 2], [], "{{ group_names }}"))

    def action(self, notices: list[str]) -> Task:
        state = self.pick(*OWN_STATE, *SHARED_STATE * self.in_lockstep)
        task: Task = self.pick(
            *[{"debug": {"msg": state}}] * 5,
            {"debug": {"msg": "changes"}, "changed_when": True, "notify": self.pick(*notices)},
            {"debug": {"msg": "changes"}, "changed_when": True, "notify": self.pick(*notices)},
            {"fail": {}, "when": self.pick(*SOME_HOSTS)},
            {"assert": {"that": self.pick(*SOME_HOSTS, "item | default(0) != 1"), "quiet": True}},
            {
                "set_fact": {
                    self.pick("f", "f", "v"): self.name("fact") + "{{ inventory_hostname }}"
                }
            },
            {"raw": self.pick("exit 0", "exit 0", "exit {{ (inventory_hostname == 'b') | int }}")},
        )
        verdict = self.pick(False, False, *SOME_HOSTS, "item | default(0) == 2")
        task = task | self.some(0.25, register="r") | self.loop()
        task |= self.some(0.06, failed_when=verdict, changed_when=verdict)
        if self.chance(0.06):
            until = self.pick("r is success", "r.attempts | default(0) > 1", False)
            task |= {"register": "r", "until": until, "retries": self.pick(0, 1, 2), "delay": 0}
        return {"name": self.name("t")} | self.inheritable() | task

    def meta(self) -> Task:
        meta = self.pick(*OWN_METAS, *SHARED_METAS * self.in_lockstep)
        return {"name": self.name("m"), "meta": meta} | self.some(0.5, when=self.pick(*SOME_HOSTS))

    def block(self, depth: int, roles: list[str]) -> Task:
        parts = ["block", *self.some(0.6, rescue=0, always=0)]
        return {part: self.tasks(depth + 1, roles) for part in parts} | self.inheritable()

    def dynamic(self, module: str, arguments: Task) -> Task:
        arguments |= self.some(0.2, apply=self.inheritable())
        keywords = self.selection() | self.loop() | self.some(0.05, ignore_errors=True)
        keywords |= self.some(0.05 * self.in_lockstep, run_once=True)
        return {"name": self.name("i"), module: arguments} | keywords

    def file(self, depth: int, roles: list[str]) -> Task:
        path = self.name("tasks") + ".yml"
        self.files[path] = self.tasks(depth + 1, roles)
        if self.chance(0.4):
            return {"import_tasks": path} | self.inheritable()
        return self.dynamic("include_tasks", {"file": path})

    def role_task(self, roles: list[str]) -> Task:
        arguments = {"name": self.pick(*roles)} | self.some(0.15, allow_duplicates=False)
        if self.chance(0.4):
            return {"import_role": arguments} | self.inheritable()
        return self.dynamic("include_role", arguments | self.some(0.3, public=True))

    def tasks(self, depth: int, roles: list[str]) -> list[Task]:
        makers: list[Callable[[], Task]] = [lambda: self.action(NOTICES)] * 9 + [self.meta]
        if depth < 3:
            makers += [lambda: self.block(depth, roles)] * (3 - depth)
            makers += [lambda: self.file(depth, roles)]
            makers += [lambda: self.role_task(roles)] * bool(roles)
        return [self.pick(*makers)() for _ in range(self.random.randint(1, 2 if depth else 5))]

    def handler(self, name: str) -> Task:
        """It notifies only later handlers, so that the chain ends."""
        later = [other for other in NOTICES[:3] if other > name]
        task = self.action(later or ["none"]) | {"name": name}
        if not later:
            task.pop("notify", None)
        return task | self.some(0.4, listen="topic")

    def role_entry(self, roles: list[str]) -> Task:
        return {"role": self.pick(*roles)} | self.inheritable() | self.some(0.15, v=self.name("p"))

    def add_role(self, name: str, later: list[str]) -> None:
        needs = [self.role_entry(later)] if later and self.chance(0.4) else []
        ending = [{"meta": "end_role", "when": self.pick(*SOME_HOSTS)}] * self.chance(0.1)
        parts = {
            "tasks": self.tasks(1, later) + ending + self.tasks(3, later),
            "meta": {"dependencies": needs} | self.some(0.2, allow_duplicates=True),
        }
        parts |= self.some(0.4, defaults=self.variables(), vars=self.variables())
        parts |= self.some(0.3, handlers=[self.handler(self.pick("h1", "h2"))])
        self.files |= {f"roles/{name}/{part}/main.yml": it for part, it in parts.items()}

    def play(self) -> Task:
        hosts = self.pick("web:db", "web:db", "web:db", "web", "all")
        play = {"name": self.name("play"), "hosts": hosts, "gather_facts": False}
        play |= self.some(0.15, vars=self.variables(), serial=self.pick(1, 2, [1, 2], "50%"))
        play |= self.some(0.07, force_handlers=True, order="reverse_sorted", tags=self.pick(*TAGS))
        play |= self.some(0.03, ignore_errors=True, ignore_unreachable=True)
        if self.in_lockstep:
            play |= self.some(0.08, any_errors_fatal=True, max_fail_percentage=self.pick(0, 40))
        else:
            play["strategy"] = self.pick("free", "free", "host_pinned")
        play |= self.some(0.15, pre_tasks=self.tasks(2, ROLES))
        play |= self.some(0.35, roles=[self.role_entry(ROLES) for _ in range(self.pick(1, 2))])
        play["tasks"] = self.tasks(0, ROLES)
        play |= self.some(0.2, post_tasks=self.tasks(2, ROLES))
        handlers = [self.handler(name) for name in NOTICES[:3]]
        handlers[-1]["listen"] = "topic"
        return play | {"handlers": handlers}

    def project(self) -> Project:
        for index, name in enumerate(ROLES):
            self.add_role(name, ROLES[index + 1 :])
        plays = [self.play() for _ in range(self.pick(1, 1, 2))]
        flags = [flag for flag in FLAGS if self.chance(0.06)]
        return {"cmd": flags, "play.yml": plays} | self.files


def as_yaml(content: Any, indent: str = "") -> str:
    """Block style for what holds tasks, and JSON for the rest."""
    if isinstance(content, list) and content:
        items = (as_yaml(item, indent + "  ").removeprefix(indent + "  ") for item in content)
        return "".join(f"{indent}- {item}" for item in items)
    if isinstance(content, dict) and any(map(holds_tasks, content.values())):
        return "".join(
            f"{indent}{key}:\n{as_yaml(value, indent + '  ')}"
            if holds_tasks(value)
            else f"{indent}{key}: {json.dumps(value)}\n"
            for key, value in content.items()
        )
    return f"{indent}{json.dumps(content)}\n"


def holds_tasks(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def in_use(project: Project) -> Project:
    """Without the files and roles that nothing names."""
    kept = {path: project[path] for path in ("cmd", "play.yml")}
    while True:
        text = json.dumps(list(kept.values()))
        named = {
            path: content
            for path, content in project.items()
            if json.dumps(path.removeprefix("roles/").partition("/")[0]) in text
        }
        if named.keys() <= kept.keys():
            return kept
        kept |= named


def as_case(project: Project) -> str:
    """In the form of tests/language/cases."""
    used = in_use(project)
    command = " ".join(["ansible-playbook -i hosts play.yml", *used.pop("cmd")])
    files = {"cmd": command + "\n", "hosts": INVENTORY}
    files |= {path: as_yaml(content) for path, content in used.items()}
    return "".join(f"-- {path} --\n{text}" for path, text in files.items())
