"""Runs on a test host. `build` makes the trees that stdin describes; `describe` prints them as they are."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from typing import Any

CASES = Path("/srv/cases")
BUILT_AT = 1_000_000_000


def build(root: Path, entries: list[dict[str, Any]]) -> None:
    root.mkdir(parents=True)
    for entry in entries:
        path = root / entry["path"]
        if "link" in entry:
            path.symlink_to(entry["link"])
        elif "hard" in entry:
            path.hardlink_to(root / entry["hard"])
        elif "content" in entry:
            path.write_bytes(entry["content"].encode("latin-1"))
        else:
            path.mkdir()
    for entry in (entry for entry in entries if "mode" in entry):
        path = root / entry["path"]
        os.chown(path, entry["uid"], entry["gid"])
        path.chmod(entry["mode"])
        if "acl" in entry:
            subprocess.run(["setfacl", "-m", entry["acl"], path], check=True)
        if "xattr" in entry:
            os.setxattr(path, "user.origin", entry["xattr"].encode())
        if "capability" in entry:
            subprocess.run(["setcap", entry["capability"], path], check=True)
        os.utime(path, (BUILT_AT, BUILT_AT))


def describe(root: Path) -> dict[str, dict[str, str]]:
    tree = {}
    for path in root.rglob("*"):
        about = path.lstat()
        entry = {"mode": stat.filemode(about.st_mode), "owner": f"{about.st_uid}:{about.st_gid}"}
        if path.is_symlink():
            entry["link"] = os.readlink(path)
        else:
            entry |= {name: os.getxattr(path, name).hex() for name in os.listxattr(path)}
        if stat.S_ISREG(about.st_mode):
            entry["content"] = path.read_bytes().decode("latin-1")
            entry["names"] = str(about.st_nlink)
            entry["time"] = "kept" if about.st_mtime == BUILT_AT else "new"
        tree[re.sub(r"\.\d+\.[\d-]+@[\d:]+~$", ".backup", str(path.relative_to(root)))] = entry
    return tree


if sys.argv[1] == "build":
    shutil.rmtree(CASES, ignore_errors=True)
    for name, described in json.load(sys.stdin).items():
        build(CASES / name, described)
else:
    json.dump({case.name: describe(case) for case in CASES.iterdir()}, sys.stdout)
