"""The machine's own package archive, and packages taken from it."""

import hashlib
import platform
import re
import tempfile
from pathlib import Path

from .common import LabError, cached, run, write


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


def validity_settings() -> list[str]:
    """A machine that installs from a snapshot of the archive is set to accept its old indexes."""
    return run("apt-config", "dump", "Acquire::Check-Valid-Until").splitlines()


def _apt_get(suite: str, scratch: Path, status: Path) -> list[str]:
    """An apt-get that knows `suite`, takes `status` as installed, and writes only to `scratch`."""
    write(scratch / "sources.list", source_line(suite) + "\n")
    (scratch / "lists").mkdir()
    settings = {
        "Dir::Etc::SourceList": scratch / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": scratch / "lists",
        "Dir::State::Status": status,
        "Dir::Cache": scratch,
        "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
    }
    apt_get = ["apt-get", *(f"-o{key}={value}" for key, value in settings.items())]
    run(*apt_get, "update", "--error-on=any")
    return apt_get


def archive(root: Path, suite: str, packages: list[str]) -> Path:
    """A flat archive, from which a host on this root folder can install each of the packages."""

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as name:
            apt_get = _apt_get(suite, Path(name), root / "var/lib/dpkg/status")
            for package in packages:
                fetch = ["install", "--yes", "--download-only", "--install-recommends", package]
                run(*apt_get, f"-oDir::Cache::Archives={folder}", "-oDebug::NoLocking=1", *fetch)
        # An epoch's colon is saved as %3a, which a web server would decode.
        for deb in folder.glob("*%*.deb"):
            deb.rename(deb.with_name(deb.name.replace("%", "")))
        for index, verb in (("Packages", "packages"), ("Release", "release")):
            write(folder / index, run("env", "--chdir", folder, "apt-ftparchive", verb, "."))

    key = hashlib.sha256(repr((root.name, sorted(packages))).encode()).hexdigest()[:12]
    return cached(f"archives/{key}", build)


def unpack(suite: str, packages: list[str], into: Path) -> dict[str, str]:
    """Unpacks packages without installing them, and returns their upstream versions."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write(scratch / "status", "")
        apt_get = _apt_get(suite, scratch, scratch / "status")
        run("env", "--chdir", scratch, *apt_get, "download", *packages)
        versions = {}
        for deb in scratch.glob("*.deb"):
            run("dpkg-deb", "--extract", deb, into)
            package, version = run("dpkg-deb", "--show", deb).split()
            versions[package] = re.split("[-+~]", version.split(":")[-1])[0]
        return versions
