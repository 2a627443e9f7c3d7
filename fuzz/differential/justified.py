"""How two outcomes differ, and the sentence of the docs that allows it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from generate import OPS, Case, Json

DOCS = (Path(__file__).resolve().parents[2] / "docs/reference/differences.md").read_text()


@dataclass(frozen=True)
class Outcome:
    status: str
    said: str
    tree: dict[str, dict[str, str]]


@dataclass(frozen=True)
class Difference:
    case: Case
    theirs: Outcome
    ours: Outcome
    # Empty for the task's status.
    path: str
    field: str

    def __str__(self) -> str:
        if not self.path:
            return (
                f"{self.theirs.status} {self.theirs.said}, but {self.ours.status} {self.ours.said}"
            )
        wanted, got = (
            it.tree.get(self.path, {}).get(self.field) for it in (self.theirs, self.ours)
        )
        return f"{self.path} {self.field}: {wanted!r}, but {got!r}"

    def task(self, module: str, kind: str = "", **arguments: object) -> bool:
        has_all = arguments.items() <= self.case.arguments.items()
        return self.case.module.endswith(module) and kind in ("", self.case.kind) and has_all

    def before(self, path: str) -> Json:
        return next((entry for entry in self.case.tree if entry["path"] == path), {})

    def is_attribute(self) -> bool:
        return self.field in ("mode", "owner") or "." in self.field


def differences(case: Case, theirs: Outcome, ours: Outcome) -> list[Difference]:
    places = [("", "status")] if theirs.status != ours.status else []
    for path in sorted({*theirs.tree, *ours.tree}):
        wanted, got = theirs.tree.get(path, {}), ours.tree.get(path, {})
        places += [(path, it) for it in sorted({*wanted, *got}) if wanted.get(it) != got.get(it)]
    return [Difference(case, theirs, ours, *place) for place in places]


def _owner_is_lost(it: Difference) -> bool:
    old = it.before("sub/real" if it.case.kind == "link" else it.path)
    is_foreign = (old.get("uid", OPS), old.get("gid", OPS)) != (OPS, OPS)
    return not it.case.become and is_foreign and it.is_attribute()


def _attributes_through_a_link(it: Difference) -> bool:
    edits = any(it.task(module) for module in EDITORS) and it.case.kind in ("link", "dangling")
    asks = not it.case.arguments.keys().isdisjoint(["owner", "group", "mode"])
    return edits and asks and (it.is_attribute() or not it.path)


def _inherits_acl(it: Difference) -> bool:
    has_default = any(entry.get("acl", "").startswith("d:") for entry in it.case.tree)
    is_new = "mode" not in it.before(it.path)
    return has_default and is_new and (it.field == "mode" or "posix_acl" in it.field)


def _dangling(it: Difference) -> bool:
    tasks = [("copy", "force", False), ("file", "state", "touch")]
    return any(it.task(module, "dangling", **{name: value}) for module, name, value in tasks)


def _ends_the_last_line(it: Difference) -> bool:
    wanted, got = (x.tree.get(it.path, {}).get("content", "") for x in (it.theirs, it.ours))
    is_alike = wanted.replace("\n", "") == got.replace("\n", "")
    return (
        it.task("lineinfile") and it.field == "content" and is_alike and len(got) == len(wanted) + 1
    )


def _has_one_more_name(it: Difference) -> bool:
    wanted, got = (int(x.tree.get(it.path, {}).get("names", 0)) for x in (it.theirs, it.ours))
    return it.case.kind == "hard" and it.field == "names" and got == wanted + 1


def _is_locked_out(it: Difference) -> bool:
    is_denied = any(word in it.theirs.said for word in ["[Errno 13]", "accessing exploded file"])
    is_denied &= it.ours.status == "changed"
    return is_denied and (it.task("copy", remote_src=True) or it.task("unarchive"))


EDITORS = ["lineinfile", "blockinfile", "replace", "ini_file", "assemble"]
RULES: dict[str, Callable[[Difference], bool]] = {
    "A user who cannot keep a file's owner or group still keeps its mode": _owner_is_lost,
    "A backup has all of the file's attributes": lambda it: (
        it.path.endswith(".backup") and it.is_attribute() and it.path in it.ours.tree
    ),
    "A new file inherits its folder's default ACL": _inherits_acl,
    "Through a link, `owner`, `group` and `mode` apply to the file": _attributes_through_a_link,
    "A link that leads nowhere is taken as a file": _dangling,
    "it does not get its source's owner, mode, time or attributes": lambda it: (
        it.task("copy", remote_src=True) and (it.is_attribute() or it.field == "time")
    ),
    "A directory in the way of a file is an error": lambda it: (
        it.task("copy") and "it is a directory" in it.ours.said
    ),
    "so is `content` for a link to a directory": lambda it: (
        it.task("copy", "to folder") and "can not use content" in it.ours.said
    ),
    "`state: hard` replaces a link at `path`": lambda it: (
        it.task("file", state="hard") and "link" in it.before("sub/f")
    ),
    "A link to a directory is a directory": lambda it: it.task("", "to folder", force=False),
    "that a directory in the way is not empty": lambda it: (
        it.case.check and "is not empty" in it.theirs.said
    ),
    "They edit a file that is not UTF-8": lambda it: "codec can't decode" in it.theirs.said,
    "Check mode also reports a change of attributes alone": lambda it: (
        it.task("ini_file") and it.case.check and not it.path and it.theirs.status == "ok"
    ),
    "under one more, so its count of links stays higher": _has_one_more_name,
    "A file that replaces a link in a set-group-id folder": lambda it: (
        "link" in it.before(it.path) and it.before("sub")["mode"] == 0o2775 and it.is_attribute()
    ),
    "nor does one to the same content": lambda it: (
        it.task("copy", "link", remote_src=True) and it.path.endswith(".backup")
    ),
    "also replaces a link to a directory": lambda it: it.task("copy", "to folder", src="pack/"),
    "It refuses a directory there": lambda it: it.task("file", "folder", state="hard"),
    "or that is closed to its owner": lambda it: (
        it.before("sub/f").get("mode") == 0
        and any(it.task(module) for module in ["copy", "template", "unarchive", "assemble"])
        and "parts" not in it.theirs.said
        and (it.theirs.status, it.ours.status) == ("fatal", "changed")
        and it.field in ("status", "content", "time")
    ),
    "A last line without an end gets one": _ends_the_last_line,
    "They go on where Ansible is denied access": _is_locked_out,
    "A link that a directory's file replaces gets no backup": lambda it: (
        it.task("copy", "link", src="pack/") and it.path.endswith(".backup")
    ),
    "They work in check mode": lambda it: (
        it.case.check and not it.path and it.theirs.status == "skipping"
    ),
    "`unarchive` replaces a file that it cannot read": lambda it: (
        it.task("unarchive") and "[Errno 13]" in it.theirs.said and it.ours.status == "changed"
    ),
}


def justification(difference: Difference) -> str | None:
    return next((it for it, rule in RULES.items() if it in DOCS and rule(difference)), None)
