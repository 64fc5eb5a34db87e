"""Predictions of real models, made by benchmarks/train_examples.py."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Example:
    file: Path
    credit: str
    settings: dict[str, str] = field(default_factory=dict)  # keywords of `read_models`


EXAMPLES = {
    "Example: clothing, 10 classes": Example(
        Path(__file__).with_name("fashion.csv"),
        "A small neural network's logits on the Fashion-MNIST test set. Images and labels: Xiao, "
        "Rasul and Vollgraf, Zalando Research, 2017 (MIT licence).",
    ),
    "Example: income, binary": Example(
        Path(__file__).with_name("income.csv"),
        "Class-weighted boosted trees on the Adult census data: is the income over $50,000? Data "
        "and labels: Becker and Kohavi, UCI Machine Learning Repository, 1996 (CC BY 4.0).",
    ),
    "Example: employers, one segment off": Example(
        Path(__file__).with_name("employers.csv"),
        "Boosted trees that learned who earns over $50,000 from the employees of private firms "
        "alone, and then scored everyone. Data and labels: the Adult census data, Becker and "
        "Kohavi, UCI Machine Learning Repository, 1996 (CC BY 4.0).",
    ),
    "Example: rain, 3 models": Example(
        Path(__file__).with_name("rain.csv"),
        "Three models of whether it rains in Seattle, from the two days before; trained on 2012 "
        "and scored on 2013 to 2015. Observations: NOAA (public domain), as the package "
        "vega_datasets ships them.",
        {"time": "date"},
    ),
    "Example: digits, 5 tags": Example(
        Path(__file__).with_name("digits.csv"),
        "A random forest's votes on whether a handwritten digit is even, prime, a square, 5 or "
        "more, or zero. The tags are computed from the digit. Images and digits: Alpaydin and "
        "Kaynak, UCI Machine Learning Repository, 1998, as scikit-learn ships them.",
    ),
}
