"""Writes the files that the user asks for, one job at a time, as the command would write them."""

import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from linework.drawing import save_vectors
from linework.errors import LineworkError, naming
from linework.frontends.studio.failures import sentence
from linework.frontends.studio.images import encoded
from linework.frontends.studio.state.inputs import without_folders
from linework.frontends.studio.state.spec import Spec
from linework.frontends.studio.state.store import Job, Store
from linework.io.reading import read
from linework.io.stamp import UNKNOWN
from linework.jobs import batch
from linework.jobs.planning import Plan, Task, apart
from linework.runtime.model import Device
from linework.sheet import Sheet

_FILES_KEPT = 8


class Downloads:
    def __init__(self, store: Store, folder: Path, device: Device) -> None:
        self._store, self._folder, self._device = store, folder, device
        self.files: dict[str, Path] = {}  # the newest few, by job
        self.worker = ThreadPoolExecutor(1)

    def drawings(self, specs: Sequence[Spec]) -> Job:
        """One drawing; or of several, a ZIP or a PDF with a page for each."""
        if len(specs) > 1 and specs[0].extension == "pdf":
            return self._start("lines.pdf", lambda job, path: self._document(job, specs, path))
        if len(specs) > 1:
            return self._start("lines.zip", lambda job, path: self._archive(job, specs, path))
        (spec,) = specs
        return self._start(spec.file_name, lambda _, path: self._draw(spec, path))

    def mask(self, spec: Spec) -> Job:
        if (mask := spec.mask) is None:
            raise LineworkError("there is no mask until you paint with Erase or Keep")
        return self._start(spec.mask_name, lambda _, path: path.write_bytes(encoded(mask)))

    def style(self, spec: Spec) -> Job:
        return self._start(f"{Path(spec.style.name).stem}.style", lambda _, path: spec.style.loaded.save(path))

    def _start(self, name: str, write: Callable[[Job, Path], object]) -> Job:
        job = Job("download", name)
        self._store.update(lambda state: state.with_job(job))
        self.worker.submit(self._run, job, write)
        return job

    def _is_stopped(self, job: Job) -> bool:
        return self._store.closed or job.id not in self._store.state.jobs

    def _run(self, job: Job, write: Callable[[Job, Path], object]) -> None:
        if self._is_stopped(job):
            return
        path = self._folder / job.id / job.title
        self.files[job.id] = path
        try:
            path.parent.mkdir()
            write(job, path)
            self._store.tell(job, status="done", file=path, message="")
        except Exception as error:
            self._store.tell(job, status="failed", message=sentence(error, path))
        while len(self.files) > _FILES_KEPT:
            shutil.rmtree(self.files.pop(next(iter(self.files))).parent, ignore_errors=True)

    def _draw(self, spec: Spec, target: Path) -> None:
        source = spec.source
        plan = Plan([Task(source.path, target, spec.extension, page=source.page)], True, [source.path], [])
        (outcome,) = batch.run(plan, spec.extractor(self._device), batch.Options(svg=spec.svg))
        if outcome.error:
            raise LineworkError(without_folders(outcome.error, source.path, target))

    def _counted(self, job: Job, specs: Sequence[Spec]) -> Iterator[Spec]:
        for done, spec in enumerate(specs):
            if self._is_stopped(job):
                raise LineworkError("stopped")
            self._store.tell(job, progress=done / len(specs), message=f"{done + 1} of {len(specs)}: {spec.source.name}")
            yield spec

    def _document(self, job: Job, specs: Sequence[Spec], path: Path) -> None:
        def sheet(spec: Spec) -> Sheet:
            with naming(spec.source.name):
                return spec.extractor(self._device).sheet(read(spec.source.path, spec.source.page))

        save_vectors(map(sheet, self._counted(job, specs)), path, False, None, UNKNOWN)

    def _archive(self, job: Job, specs: Sequence[Spec], path: Path) -> None:
        """No drawing gets the name of another, or of a picture, which unzipping would then replace."""
        tasks = [Task(spec.source.path, path.with_name(spec.file_name), spec.extension) for spec in specs]
        targets = [task.target for task in apart(tasks, [path.with_name(spec.source.name) for spec in specs])]
        failures = []
        with zipfile.ZipFile(path, "w") as archive:
            for spec, target in zip(self._counted(job, specs), targets, strict=True):
                try:
                    self._draw(spec, target)
                except LineworkError as error:
                    failures.append(str(error))
                    continue
                archive.write(target, target.name)
                target.unlink()
        if len(failures) == len(specs):
            raise LineworkError(failures[0])
        self._store.tell(job, notes=tuple(failures))
