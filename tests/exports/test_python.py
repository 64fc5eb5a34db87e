import ast
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from calib_core.deploy.exports import export

from .cases import CASES, CLASSES, calibrator_of, multiclass_maps
from .runtimes import assert_matches

# Applies each module in the folder to the scores saved beside it, a row at a time.
RUNNER = """
import json, pathlib, runpy
import numpy as np

def apply(module, row):
    try:
        q = module["predict_proba"](row)
    except ValueError:
        return [np.full(row.size, np.nan).tolist(), np.nan]
    assert q.shape == row.shape
    return [q.ravel().tolist(), int(module["predict"](row)[0]) if "predict" in module else None]

results = {}
for path in pathlib.Path().glob("*.py"):
    module, scores = runpy.run_path(str(path)), np.load(path.with_suffix(".npy"))
    results[path.stem] = [apply(module, row[None]) for row in scores]
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    for name, (calibrator, scores) in CASES.items():
        (folder / f"{name}.py").write_text(export(calibrator, "python"), encoding="utf-8")
        np.save(folder / f"{name}.npy", scores)
    command = [sys.executable, "-W", "error", "-c", RUNNER]
    return json.loads(subprocess.check_output(command, cwd=folder))


def loaded(calibrator, **options):
    module = {}
    exec(export(calibrator, "python", **options), module)
    return module


@pytest.mark.parametrize("name", CASES)
def test_matches_the_library(results, name):
    calibrator, scores = CASES[name]
    calibrated, decisions = (np.array(part, float) for part in zip(*results[name], strict=True))
    calibrated = calibrated if calibrator.kind == "multiclass" else calibrated[:, -1]
    assert_matches(calibrator, scores, calibrated, decisions if calibrator.threshold else None)


@pytest.mark.parametrize("name", CASES)
def test_imports_numpy_alone(name):
    nodes = ast.walk(ast.parse(export(CASES[name][0], "python")))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports == ["import numpy as np"]


def test_defines_only_what_it_uses():
    module = loaded(CASES["no-threshold"][0])
    assert {"X", "Y"} < set(module)
    assert not {"predict", "THRESHOLD", "_sigmoid", "_Columns", "_texts"} & set(module)


@pytest.mark.parametrize(
    "name", ["binary-beta-probability", "top-label-logit", "multiclass-one-versus-rest-logit"]
)
@pytest.mark.parametrize(
    "scores",
    [
        *(0.3, [], [0.3, 0.7], [[0.3], [0.7]], [[0.3, 0.7]], [[0.2, 0.3, 0.5]], [[[0.3]]], [[]]),
        *([0.1, 0.2, 0.3, 0.4], [[0.1, 0.2, 0.3, 0.4]] * 2, [None], ["x"], [1j], [[1], [0, 1]], {}),
    ],
    ids=str,
)
def test_accepts_and_returns_the_shapes_that_the_library_does(name, scores):
    calibrator = CASES[name][0]
    module = loaded(calibrator)
    try:
        wanted = calibrator.predict_proba(scores)
    except ValueError:
        with pytest.raises(ValueError):
            module["predict_proba"](scores)
    else:
        np.testing.assert_allclose(module["predict_proba"](scores), wanted, strict=True)
        np.testing.assert_array_equal(
            module["predict"](scores), calibrator.predict(scores), strict=True
        )


@pytest.mark.parametrize("classes", [CLASSES, ('"""', "a\nb # c", "\\", "{calls} _sigmoid é")])
def test_data_frame_columns_are_matched_by_name(classes):
    calibrator = calibrator_of(multiclass_maps(False)["matrix"], "multiclass", classes=classes)
    module, row = loaded(calibrator, columns=list("wxyz")), [[0.1, 0.2, 0.3, 0.4]]
    assert module["CLASSES"] == list(classes)
    for names in (list(classes), list("wxyz")):
        shuffled = pd.DataFrame(row, columns=names).iloc[:, [2, 0, 3, 1]]
        np.testing.assert_allclose(module["predict_proba"](shuffled), calibrator.predict_proba(row))
