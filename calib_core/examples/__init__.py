"""Predictions of two real models, made by benchmarks/train_examples.py."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Example:
    file: Path
    credit: str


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
}
