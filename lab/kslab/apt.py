"""The machine's own package archive, and packages taken from it."""

import platform
import re
import tempfile
from pathlib import Path

from .common import LabError, run, write


def machine_suite() -> str:
    return platform.freedesktop_os_release()["VERSION_CODENAME"]


def is_debian() -> bool:
    return platform.freedesktop_os_release()["ID"] == "debian"


def source_line(suite: str) -> str:
    """A sources.list line for `suite`, in the archive that this machine installs from."""
    distribution = "Debian" if is_debian() else "Ubuntu"
    query = ["Identifier: Packages", f"Label: {distribution}", f"Codename: {machine_suite()}"]
    archives = run("apt-get", "indextargets", "--format", "$(REPO_URI)", *query).split()
    if not archives:
        raise LabError(f"apt knows no {distribution} archive: run `apt-get update`")
    keyring = f"/usr/share/keyrings/{distribution.lower()}-archive-keyring.gpg"
    components = "main" if is_debian() else "main universe"
    return f"deb [signed-by={keyring}] {archives[0]} {suite} {components}"


def unpack(suite: str, packages: list[str], into: Path) -> dict[str, str]:
    """Unpacks packages without installing them, and returns their upstream versions."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write(scratch / "sources.list", source_line(suite) + "\n")
        write(scratch / "status", "")
        (scratch / "lists").mkdir()
        settings = {
            "Dir::Etc::SourceList": scratch / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::State::Lists": scratch / "lists",
            "Dir::State::Status": scratch / "status",
            "Dir::Cache": scratch,
            "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
        }
        apt_get = ["apt-get", *(f"-o{key}={value}" for key, value in settings.items())]
        run(*apt_get, "update", "--error-on=any")
        run("env", "--chdir", scratch, *apt_get, "download", *packages)
        versions = {}
        for deb in scratch.glob("*.deb"):
            run("dpkg-deb", "--extract", deb, into)
            package, version = run("dpkg-deb", "--show", deb).split()
            versions[package] = re.split("[-+~]", version.split(":")[-1])[0]
        return versions
