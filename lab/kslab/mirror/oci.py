"""Container images: layers, manifests, and the two layouts that hold them."""

import gzip
import hashlib
import io
import json
import tarfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..common import write

Json = dict[str, Any]
# A name in an archive, and the file to copy there, its bytes, or the target of a link.
Files = dict[str, Path | bytes | str]

ARCHITECTURE = "amd64"


@dataclass(frozen=True)
class MediaTypes:
    index: str
    manifest: str
    config: str
    layer: str


DOCKER = MediaTypes(
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.container.image.v1+json",
    "application/vnd.docker.image.rootfs.diff.tar.gzip",
)
OCI = MediaTypes(
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.config.v1+json",
    "application/vnd.oci.image.layer.v1.tar+gzip",
)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def compress(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=1, mtime=0)


def tar(files: Files) -> bytes:
    """An archive of `files` and the folders above them, all root's."""
    folders = {name[:at] for name in files for at, letter in enumerate(name) if letter == "/"}
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name in sorted({*folders, *files}):
            entry, content, data = tarfile.TarInfo(name), files.get(name), b""
            entry.mode = 0o755
            if content is None:
                entry.type = tarfile.DIRTYPE
            elif isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
            elif isinstance(content, Path):
                data = content.read_bytes()
            else:
                entry.mode, data = 0o644, content
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return output.getvalue()


@dataclass
class Image:
    """A multi-architecture index and everything that it refers to."""

    types: MediaTypes
    blobs: dict[str, bytes] = field(default_factory=dict)
    manifests: list[Json] = field(default_factory=list)

    @staticmethod
    def build(layers: list[Files], config: Json, types: MediaTypes = DOCKER) -> "Image":
        image = Image(types)
        # It comes first and cannot run, so a client that ignores platforms fails.
        image._add_platform("arm64", [{"not-built-for-arm64": b""}], config)
        image._add_platform(ARCHITECTURE, layers, config)
        return image

    def _blob(self, media_type: str, content: bytes | Json) -> Json:
        data = content if isinstance(content, bytes) else json.dumps(content, indent=2).encode()
        digest = sha256(data)
        self.blobs[digest] = data
        return {"mediaType": media_type, "digest": f"sha256:{digest}", "size": len(data)}

    def _add_platform(self, architecture: str, layers: list[Files], config: Json) -> None:
        platform = {"architecture": architecture, "os": "linux"}
        archives = [tar(layer) for layer in layers]
        rootfs = {"type": "layers", "diff_ids": [f"sha256:{sha256(data)}" for data in archives]}
        config = {"Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"], **config}
        manifest = {
            "schemaVersion": 2,
            "mediaType": self.types.manifest,
            "config": self._blob(
                self.types.config, {**platform, "config": config, "rootfs": rootfs}
            ),
            "layers": [self._blob(self.types.layer, compress(data)) for data in archives],
        }
        self.manifests.append({**self._blob(self.types.manifest, manifest), "platform": platform})

    def _index(self) -> Json:
        index = {"schemaVersion": 2, "mediaType": self.types.index, "manifests": self.manifests}
        return self._blob(self.types.index, index)

    def store(self, registry: Path, name: str, *tags: str) -> None:
        """Adds the image to the folder that docker-registry serves."""
        top = registry / "docker/registry/v2"
        repository = top / "repositories" / name
        index = self._index()
        manifests = {entry["digest"] for entry in [index, *self.manifests]}
        for digest, data in self.blobs.items():
            blob = top / "blobs/sha256" / digest[:2] / digest / "data"
            blob.parent.mkdir(parents=True, exist_ok=True)
            blob.write_bytes(data)
            kind = "_manifests/revisions" if f"sha256:{digest}" in manifests else "_layers"
            write(repository / kind / "sha256" / digest / "link", f"sha256:{digest}")
        for tag in tags:
            write(repository / "_manifests/tags" / tag / "current/link", index["digest"])

    def archive(self, reference: str) -> bytes:
        """The image as an OCI layout in a tar file."""
        named = {**self._index(), "annotations": {"io.containerd.image.name": reference}}
        files: Files = {f"blobs/sha256/{digest}": data for digest, data in self.blobs.items()}
        files["oci-layout"] = b'{"imageLayoutVersion": "1.0.0"}'
        files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [named]}).encode()
        return tar(files)
