"""What the core gives for a file, to hold the screen against."""

import calib_core as cc
from calib_core.display import metric_text


def ece_text(data, bins=15):
    return metric_text("ece", cc.evaluate(data, bins=bins).ece)


def ece_of_file(path, bins=15, **reading):
    return ece_text(cc.read_predictions(path, **reading), bins)
