"""Small files with something to find in them."""

import numpy as np
import pandas as pd
from scipy.special import expit


def with_segment_fault(rows=4000):
    """The scores are right, except in one country of four."""
    generator = np.random.default_rng(0)
    logits = generator.normal(0, 2, rows)
    country = generator.choice(["DE", "FR", "JP", "US"], rows)
    chance = expit(logits - 1.5 * (country == "JP"))
    return pd.DataFrame(
        {
            "label": (generator.random(rows) < chance).astype(int),
            "score": expit(logits),
            "country": country,
            "device": generator.choice(["phone", "desktop"], rows),
        }
    )


def in_words(levels, rows=600):
    """A confidence in words, lowest first."""
    generator = np.random.default_rng(0)
    level = generator.integers(len(levels), size=rows)
    is_positive = generator.random(rows) < (level + 0.5) / len(levels)
    return pd.DataFrame({"label": is_positive.astype(int), "confidence": np.array(levels)[level]})
