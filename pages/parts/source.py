"""Read the sidebar's uploads, or an example, with the core's reader."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cache

from calib_core import CalibrationError, Predictions
from calib_core.examples import EXAMPLES, Example
from calib_core.reading import (
    Hints,
    SeveralModelsError,
    distinct_names,
    interpret,
    interpret_models,
)
from calib_core.study import Study, hints_for_test_file
from calib_core.util import Note

from .files import OF_TEST, File, Upload, prefixed


@dataclass(frozen=True, eq=False)
class Source:
    """Predictions by model, of which most files have one, and those of the test file."""

    upload: Upload
    models: Mapping[str, Predictions]
    tests: Mapping[str, Predictions] = field(default_factory=dict)
    example: Example | None = None
    others: Mapping[str, Upload] = field(default_factory=dict)  # further models' files, by name

    def upload_of(self, model: str) -> Upload:
        """A model from a further file has that file's name, alone or before its own."""
        for name, upload in self.others.items():
            if model == name or model.startswith(f"{name}: "):
                return upload
        return self.upload

    @property
    def key(self) -> str:
        return self.upload.file.key

    @property
    def first(self) -> Predictions:
        return next(iter(self.models.values()))


@cache
def example_source(name: str) -> Source:
    example = EXAMPLES[name]
    file = File(example.file.name, example.file.read_bytes())
    source = read_source(Upload(file, Hints().changed(**example.settings)), [])
    return replace(source, example=example)


def read_source(upload: Upload, others: Sequence[Upload]) -> Source:
    """`others` are the files of further models. The first file's settings hold for them too."""
    hints, labels, notes = upload.hints, upload.labels_table, []
    if not others and not upload.models:
        try:
            return Source(upload, {upload.name: interpret(upload.table, hints, labels)})
        except SeveralModelsError as error:
            pooled = [s for s in error.note.settings if s.name == "group" or s.value == ""]
            fix = "If they are one model's, set {}."
            notes = [Note(error.note.cause, fix, each) for each in pooled]
    files = [upload, *others]
    names = distinct_names([each.name for each in files])
    tables = {name: each.table for name, each in zip(names, files, strict=True)}
    models = interpret_models(tables, hints, labels)
    noted = {name: replace(data, repairs=(*data.repairs, *notes)) for name, data in models.items()}
    return Source(upload, noted, others=dict(zip(names[1:], others, strict=True)))


def with_test(source: Source, test: Upload) -> Source:
    tests = {}
    for name, data in source.models.items():
        hints = hints_of_test(source.upload, test)
        hints = hints.changed(model=name) if len(source.models) > 1 else hints
        with _about_test_file():
            read = interpret(test.table, hints, test.labels_table, like=data.model_output)
        doubts = tuple(prefixed(doubt, OF_TEST) for doubt in read.design.doubts)
        tests[name] = replace(read, design=replace(read.design, doubts=doubts))
        Study(data, test=tests[name]).test  # noqa: B018 - it raises if the files do not match
    return replace(source, tests=tests)


def hints_of_test(first: Upload, test: Upload) -> Hints:
    """The test file's own settings, over those that it takes from the first file."""
    own = {each.name: getattr(test.hints, each.name) for each in fields(Hints)}
    given = {name: value for name, value in own.items() if value is not None}
    return replace(hints_for_test_file(first.hints), **given)


@contextmanager
def _about_test_file() -> Iterator[None]:
    try:
        yield
    except CalibrationError as error:
        raise type(error)(prefixed(error.note, OF_TEST)) from None
