"""The entries that say what a calibrator takes: its kind, scale, classes and columns."""

from typing import Any, get_args

from ...data import SCALES, Form, Inputs, Kind, Origin, SegmentColumn, Tokens
from .document import Document, is_rising, named, read_numbers, read_texts, require

COLUMNS = ("form", "scores", "order", "predicted", "label", "count")
READING = ("levels", "normalize", "tokens")  # further entries of "columns", from version 3 on
SAMPLING = ("weight", "group", "time")
SEGMENT_COLUMN = ("name", "form", "values", "edges", "has_missing")


def needs_version_3(inputs: Inputs) -> bool:
    origin = inputs.origin
    reads_cells = origin.levels or origin.normalize or origin.tokens
    return bool(inputs.scale == "score" or reads_cells or inputs.segments)


def write_columns(inputs: Inputs, version: int) -> Document:
    entries: Document = {
        "columns": named(inputs.origin, COLUMNS),
        "sampling": named(inputs.origin, SAMPLING),
    }
    if version >= 3:
        entries["columns"] |= named(inputs.origin, READING)
        entries["segment_columns"] = [named(column, SEGMENT_COLUMN) for column in inputs.segments]
    return entries


def read_inputs(document: Document) -> Inputs:
    version, kind, scale = document["version"], document["kind"], document["scale"]
    require(kind in get_args(Kind) and (kind != "multilabel" or version >= 2), "kind")
    has_one_score = kind in ("binary", "top-label")
    require(scale in SCALES and (scale != "score" or (version >= 3 and has_one_score)), "scale")

    classes = read_texts(document["classes"], "classes")
    require(len(set(classes)) == len(classes), "classes")
    require(kind != "binary" or len(classes) == 2, "classes")
    require(kind != "multiclass" or len(classes) > 2, "classes")

    origin = _read_origin(document)
    require(scale == "score" or not origin.levels, "levels")
    segments = tuple(map(_read_segment_column, document["segment_columns"])) if version >= 3 else ()
    return Inputs(kind, scale, classes, origin, segments)


def _read_origin(document: Document) -> Origin:
    columns, sampling = document["columns"], document.get("sampling", {})
    require(columns["form"] in get_args(Form), "columns")
    fields: Document = {name: columns[name] for name in ("predicted", "label", "count")}
    fields |= {name: sampling.get(name) for name in SAMPLING}
    require(all(isinstance(name, str | None) for name in fields.values()), "columns")
    fields |= {name: read_texts(columns[name], "columns") for name in ("scores", "order")}
    if document["version"] >= 3:
        require(isinstance(columns["normalize"], bool), "normalize")
        require(columns["tokens"] in (None, *get_args(Tokens)), "tokens")
        fields |= {name: columns[name] for name in ("normalize", "tokens")}
        fields["levels"] = read_texts(columns["levels"], "levels")
    return Origin(form=columns["form"], **fields)


def _read_segment_column(entry: Any) -> SegmentColumn:
    values, edges = read_texts(entry["values"], "values"), read_numbers(entry["edges"], "edges")
    require(isinstance(entry["name"], str), "name")
    require(entry["form"] in ("text", "whole", "ranges"), "form")
    require(len(set(values)) == len(values), "values")
    require(is_rising(edges), "edges")
    require(isinstance(entry["has_missing"], bool), "has_missing")
    return SegmentColumn(
        entry["name"], entry["form"], values, tuple(edges.tolist()), entry["has_missing"]
    )
