"""Seeded cases: a starting tree, and one task of a file module."""

import random
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

# Latin-1 spells any bytes as text.
CONTENTS = [
    "",
    "\n",
    "port=1\nname=a\n",
    "port=1\nname=a",
    "port=1\r\nname=a\r\n",
    "[main]\nport = 1\n; note\n\n[other]\nport = 2\n",
    "[main]\nport = 1",
    "caf\xe9\nport=1\n",
    "caf\xc3\xa9\nport=1\nport=1\n",
    "\xef\xbb\xbfport=1\n",
    "a\x00b\nport=1\n",
    "x\n# BEGIN ANSIBLE MANAGED BLOCK\nold\n# END ANSIBLE MANAGED BLOCK\ny\n",
    "new\n",
]
FILE_MODES = [0o644, 0o644, 0o600, 0o444, 0o755, 0o4755, 0o2755, 0o666, 0o640, 0o000, 0o1644]
FOLDER_MODES = [0o755, 0o755, 0o755, 0o555, 0o2775, 0o1777, 0o700]
ASKED_MODES = ["0644", "0600", "0755", "4755", "2770", "u+x", "go-rwx", "a=rX", "u=rw,g=u,o="]
KINDS = ["file"] * 6 + ["missing"] * 2 + ["link", "link", "hard", "dangling", "folder", "to folder"]
ROOT, OPS, DAEMON = 0, 1000, 1

# What the controller's project holds. `pack` is also there as pack.tar.gz and pack.zip.
PROJECT = {
    "plain.txt": b"new\n",
    "binary.bin": b"\xff\xfe\x00caf\xe9",
    "plain.j2": b"port={{ 1 + 1 }}\n",
    "crlf.j2": b"a\r\n{% if true %}\r\nb\r\n{% endif %}\r\nc\r\n",
    "pack/f": b"new\n",
    "pack/inner/g": b"inner\n",
}


@dataclass(frozen=True)
class Case:
    kind: str
    tree: list[Json]
    module: str
    arguments: Json
    become: bool
    check: bool


class Dice(random.Random):
    def some(self, share: float, **options: list[Any]) -> Json:
        return {name: self.choice(it) for name, it in options.items() if self.random() < share}


def case(seed: int, number: int) -> Case:
    dice = Dice(f"{seed} {number}")
    become = dice.random() < 0.75
    owners = [ROOT, ROOT, OPS, DAEMON] if become else [OPS, OPS, OPS, OPS, ROOT]
    kind = dice.choice(KINDS)
    module = dice.choice(list(TASKS))
    arguments = TASKS[module](dice)
    who = ["root", "ops", "daemon"] if become else ["ops"]
    if arguments.get("state") != "absent" or module != "file":
        arguments |= dice.some(0.2, owner=who, group=who) | dice.some(0.35, mode=ASKED_MODES)
    return Case(kind, _tree(dice, kind, owners), module, arguments, become, dice.random() < 0.1)


def _tree(dice: Dice, kind: str, owners: list[int]) -> list[Json]:
    def file(path: str) -> Json:
        return {
            "path": path,
            "content": dice.choice(CONTENTS),
            "mode": dice.choice(FILE_MODES),
            "uid": dice.choice(owners),
            "gid": dice.choice(owners),
            **dice.some(0.2, acl=["u:daemon:rw", "g:daemon:r,m::r"], xattr=["vendor"]),
            **dice.some(0.07, capability=["cap_net_raw=ep"]),
        }

    def folder(path: str) -> Json:
        owner = {"uid": dice.choice(owners), "gid": dice.choice(owners)}
        acl = dice.some(0.1, acl=["d:u:daemon:rwx", "u:daemon:rx"])
        return {"path": path, "mode": dice.choice(FOLDER_MODES), **owner, **acl}

    shapes = {
        "file": [file("sub/f")],
        "missing": [],
        "link": [file("sub/real"), {"path": "sub/f", "link": "real"}],
        "hard": [file("sub/f"), {"path": "twin", "hard": "sub/f"}],
        "dangling": [{"path": "sub/f", "link": "gone"}],
        "folder": [folder("sub/f"), *([file("sub/f/f")] if dice.random() < 0.6 else [])],
        "to folder": [folder("sub/real"), file("sub/real/f"), {"path": "sub/f", "link": "real"}],
    }
    return [folder("sub"), folder("parts"), file("parts/a"), file("parts/b"), *shapes[kind]]


PATH = "{{ d }}/sub/f"
BOTH = [True, False]


def _file(dice: Dice) -> Json:
    state = dice.choice(["file", "touch", "directory", "absent", "link", "hard"])
    task: Json = {"path": PATH, "state": state, **dice.some(0.3, follow=BOTH)}
    if state == "link":
        task |= {"src": dice.choice(["../parts/a", "real", "{{ d }}/parts"])}
    if state == "hard":
        task |= {"src": "{{ d }}/parts/a"}
    if state in ("link", "hard"):
        task |= dice.some(0.6, force=[True])
    if state == "directory":
        task |= dice.some(0.3, recurse=[True], path=[PATH + "/x/y"])
    return task


def _placement(dice: Dice) -> Json:
    return {"dest": PATH, **dice.some(0.2, follow=[True], force=[False], backup=[True])}


def _copy(dice: Dice) -> Json:
    sources: list[Json] = [
        {"content": dice.choice(["new\n", "", "café", "{{ '/+kA' | b64decode }}"])},
        {"src": dice.choice(["plain.txt", "binary.bin"])},
        {"src": "{{ d }}/parts/a", "remote_src": True},
        {"src": "pack/", "dest": "{{ d }}/sub"},
    ]
    return _placement(dice) | dice.choices(sources, [3, 3, 3, 1])[0]


def _template(dice: Dice) -> Json:
    return _placement(dice) | {"src": dice.choice(["plain.j2", "crlf.j2"])}


def _edit(dice: Dice) -> Json:
    return {"path": PATH, **dice.some(0.15, backup=[True])}


def _position(dice: Dice) -> Json:
    places: list[Json] = [
        {"insertafter": "^port"},
        {"insertbefore": "^port"},
        {"insertbefore": "BOF"},
    ]
    return dice.choice([{}, {}, *places]) | dice.some(0.3, create=[True], state=["absent"])


def _lineinfile(dice: Dice) -> Json:
    line = {"line": dice.choice(["port=1", "port=2", "né=1"])}
    return _edit(dice) | line | _position(dice) | dice.some(0.4, regexp=["^port", "^name=a$"])


def _blockinfile(dice: Dice) -> Json:
    return _edit(dice) | {"block": dice.choice(["one\ntwo", "old", "é", ""])} | _position(dice)


def _replace(dice: Dice) -> Json:
    regexp = dice.choice([r"^port\s*=\s*(1)", r"(a)$", r"(caf).", r"(nowhere)"])
    return _edit(dice) | {"regexp": regexp, "replace": dice.choice([r"<\1>", "", "é"])}


def _ini_file(dice: Dice) -> Json:
    entry = {"option": dice.choice(["port", "size"]), "value": dice.choice(["1", "3"])}
    more = dice.some(0.2, state=["absent"], create=[False], follow=[True])
    return _edit(dice) | entry | dice.some(0.7, section=["main", "new"]) | more


def _assemble(dice: Dice) -> Json:
    return {"src": "{{ d }}/parts", "dest": PATH, **dice.some(0.3, delimiter=["--"], backup=[True])}


def _unarchive(dice: Dice) -> Json:
    return {"src": dice.choice(["pack.tar.gz", "pack.zip"]), "dest": "{{ d }}/sub"}


TASKS = {
    "file": _file,
    "copy": _copy,
    "template": _template,
    "lineinfile": _lineinfile,
    "blockinfile": _blockinfile,
    "replace": _replace,
    "community.general.ini_file": _ini_file,
    "assemble": _assemble,
    "unarchive": _unarchive,
}
