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
    no_labels,
    read_test_file,
)
from calib_core.study import Study, hints_for_test_file
from calib_core.util import Note

from .files import OF_TEST, File, Upload, prefixed

SETTINGS_OF_SCORES = ("scores", "predicted", "classes", "scale", "levels", "normalize", "tokens")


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
    """`others` are the files of further models."""
    if upload.hints.label == "":  # the user has taken the role from the column that was guessed
        if upload.labels is None:
            raise no_labels()
        upload = replace(upload, hints=upload.hints.changed(label=None))
    if others or upload.models:
        return _read_models(upload, others)
    try:
        data = interpret(upload.table, upload.hints, upload.labels_table)
    except SeveralModelsError as error:
        return _read_models(upload, others, _ways_to_pool(error))
    return Source(upload, {upload.name: data})


def _read_models(upload: Upload, others: Sequence[Upload], notes: Sequence[Note] = ()) -> Source:
    """The first file says which rows count and what is true. Each says where its own scores are."""
    names = distinct_names([each.name for each in (upload, *others)])
    files = dict(zip(names, (upload, *others), strict=True))
    models = interpret_models(
        {name: each.table for name, each in files.items()},
        upload.hints.changed(**dict.fromkeys(SETTINGS_OF_SCORES)),
        upload.labels_table,
        own_hints={name: each.hints for name, each in files.items()},
    )
    noted = {name: replace(data, repairs=(*data.repairs, *notes)) for name, data in models.items()}
    return Source(upload, noted, others={name: files[name] for name in names[1:]})


def _ways_to_pool(error: SeveralModelsError) -> list[Note]:
    """Notes that offer to read stacked rows as one model's after all."""
    offers = [each for each in error.note.settings if each.name == "group" or each.value == ""]
    return [Note(error.note.cause, "If they are one model's, set {}.", each) for each in offers]


def with_test(source: Source, test: Upload) -> Source:
    """The source with each model's rows of the test file. Raises if the files do not match."""
    tests = {}
    for name, data in source.models.items():
        hints = hints_of_test(source.upload, test)
        if len(source.models) > 1:
            hints = hints.changed(model=name)
        with _about_test_file():
            rows = read_test_file(test.table, data.model_output, hints, test.labels_table)
        doubts = tuple(prefixed(doubt, OF_TEST) for doubt in rows.design.doubts)
        tests[name] = replace(rows, design=replace(rows.design, doubts=doubts))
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
