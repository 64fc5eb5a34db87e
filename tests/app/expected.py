"""What the core gives for a file, to hold the screen against."""

import calib_core as cc


def ece_text(data, bins=15):
    return f"{cc.evaluate(data, bins=bins).ece:.2%}"


def ece_of_file(path, bins=15, **reading):
    return ece_text(cc.read_predictions(path, **reading), bins)
