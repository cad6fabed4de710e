"""Reads a bundle, and believes nothing in it until it has been checked against the manifest."""

import hashlib
import lzma
import os
import stat
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ragctl import models
from ragctl.bundle import layout, manifest
from ragctl.bundle.results import Contents
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Progress, Stream
from ragctl.store.location import ENCRYPTED_NAME
from ragctl.store.sqlite.schema import FORMAT as INDEX_FORMAT
from ragctl.store.vectors.graph_storage import sync_folder

PIECE_BYTES = 4 * 2**20
_MAX_MANIFEST_BYTES = 16 * 2**20
_ZIP_SIGNATURE = b"PK\x03\x04"
# What zipfile raises for a mangled header, an unknown method, a password or a short read.
_ZIP_FAILURES = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)


class _AlteredError(Exception):
    """A member is not what the manifest says."""


def verify(path: Path, sha256: str | None = None) -> Stream[Contents]:
    with opened(path) as archive:
        return (yield from archive.verify(sha256))


@contextmanager
def opened(path: Path) -> Iterator["Archive"]:
    try:
        with path.open("rb") as file:
            is_zip = file.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE
    except OSError as error:
        raise InputError("bad_bundle", f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    if not is_zip:
        raise InputError("bad_bundle", f"{path} is not a bundle.", "Make one with: ragctl bundle create")
    try:
        zip_file = ZipFile(path)
    except _ZIP_FAILURES as error:
        raise manifest.damaged(path, ["it is cut short, or its directory is damaged"]) from error
    with zip_file:
        yield Archive(path, zip_file)


class Archive:
    def __init__(self, path: Path, zip_file: ZipFile) -> None:
        self.path = path
        self._zip = zip_file
        self.manifest = manifest.parse(self._read_manifest(), path)

    def verify(self, sha256: str | None = None) -> Stream[Contents]:
        """Read every byte. `sha256` is the whole file's, learnt by another route than the file itself."""
        contents = self.contents()
        if sha256 is not None and sha256.strip().lower() != contents.sha256:
            raise manifest.damaged(self.path, [f"its SHA-256 is {contents.sha256}, not {sha256}"])
        self._refuse([*self._faults_of_structure()])
        faults, done, total = [], 0, sum(member.size for member in self.manifest.files.values())
        for name in self.manifest.files:
            try:
                for piece in self._pieces(name):
                    done += len(piece)
                    yield Progress("verify", done, total, "bytes")
            except _AlteredError as error:
                faults.append(str(error))
        self._refuse(faults)
        manifest.refuse_newer(f"The index in {self.path}", self.manifest.index_format or 0, INDEX_FORMAT)
        for name in contents.models:
            self.model(name)
        return contents

    def contents(self) -> Contents:
        listed = self.manifest
        return Contents(
            str(self.path),
            self.path.stat().st_size,
            models.file_sha256(self.path),
            listed.format,
            listed.ragctl,
            listed.created,
            layout.model_names(listed.files),
            index=listed.index_format is not None,
            encrypted=ENCRYPTED_NAME in layout.inside(layout.INDEX, listed.files),
            wheels=len(layout.inside(layout.WHEELS, listed.files)),
            target=listed.target,
        )

    def model(self, name: str) -> models.Manifest:
        """A model's own manifest, which must agree with the bundle's."""
        folder, files = f"{layout.MODELS}/{name}", self.manifest.files
        with tempfile.TemporaryDirectory() as scratch:
            try:
                text = b"".join(self._pieces(f"{folder}/{models.MANIFEST_FILE}"))
                Path(scratch, models.MANIFEST_FILE).write_bytes(text)
                described = models.load(Path(scratch)).manifest
            except (_AlteredError, RefusedError) as error:
                if isinstance(error, RefusedError) and error.code == "newer_format":
                    message = f"The model {name} in {self.path} was built by a newer ragctl."
                    raise RefusedError("newer_format", message, "Upgrade ragctl.") from error
                raise manifest.damaged(self.path, [f"the manifest of {name} is unreadable"]) from error
        packed = {file: files[f"{folder}/{file}"].sha256 for file in layout.inside(folder, files)}
        del packed[models.MANIFEST_FILE]
        if packed != described.files:
            raise manifest.damaged(self.path, [f"the files of {name} are not those it was built with"])
        return described

    def extract(self, folder: str, target: Path, mode: int) -> Stream[None]:
        """Write a verified bundle's folder durably, checking it again in case the file has changed since."""
        names = layout.inside(folder, self.manifest.files)
        done, total = 0, sum(self.manifest.files[f"{folder}/{name}"].size for name in names)
        for name in names:
            path = target / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode, exist_ok=False)
            with path.open("wb") as file:
                try:
                    for piece in self._pieces(f"{folder}/{name}"):
                        done += file.write(piece)
                        yield Progress(folder, done, total, "bytes")
                except _AlteredError as error:
                    raise manifest.damaged(self.path, [str(error)]) from error
                file.flush()
                os.fsync(file.fileno())
            sync_folder(path.parent)

    def _read_manifest(self) -> bytes:
        try:
            with self._zip.open(layout.MANIFEST) as file:
                return file.read(_MAX_MANIFEST_BYTES)
        except KeyError:
            message = f"{self.path} is not a bundle: it has no {layout.MANIFEST}."
            raise InputError("bad_bundle", message, "Make one with: ragctl bundle create") from None
        except _ZIP_FAILURES as error:
            raise manifest.damaged(self.path, [f"its manifest is unreadable ({error})"]) from error

    def _faults_of_structure(self) -> Iterator[str]:
        listed, present = self.manifest.files, []
        for info in self._zip.infolist():
            name = info.orig_filename  # `filename` has been tidied, differently on each system
            if stat.S_IFMT(info.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
                yield f"{name} is a link or a device"
            # An archiver that repacks a bundle adds entries for its folders. They are never extracted.
            if not (name.endswith("/") and layout.is_safe(name[:-1]) and not info.file_size):
                present.append(name)
        yield from layout.faults(present)
        yield from (f"{name} is missing" for name in sorted(listed.keys() - present))
        unlisted = set(present) - listed.keys() - {layout.MANIFEST}
        yield from (f"{name} is not in the manifest" for name in sorted(unlisted))
        databases = [name for name in layout.inside(layout.INDEX, listed) if name in layout.DATABASES]
        if len(databases) != (self.manifest.index_format is not None):
            yield "the index is not as the manifest describes it"
        for name in layout.model_names(listed):
            if f"{layout.MODELS}/{name}/{models.MANIFEST_FILE}" not in listed:
                yield f"the model {name} has no manifest"

    def _pieces(self, name: str) -> Iterator[bytes]:
        expected, digest = self.manifest.files[name], hashlib.sha256()
        # Checked first: zipfile stops at the declared size, so no member can swell beyond the manifest's.
        if self._zip.getinfo(name).file_size != expected.size:
            raise _AlteredError(f"{name} is altered")
        try:
            with self._zip.open(name) as file:
                while piece := file.read(PIECE_BYTES):
                    digest.update(piece)
                    yield piece
        except _ZIP_FAILURES as error:
            raise _AlteredError(f"{name} is damaged") from error
        if digest.hexdigest() != expected.sha256:
            raise _AlteredError(f"{name} is altered")

    def _refuse(self, faults: list[str]) -> None:
        if faults:
            raise manifest.damaged(self.path, faults)
