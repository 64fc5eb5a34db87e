"""What calibrating by segment gains over the best single map, on held-out rows."""

from dataclasses import dataclass
from typing import Self

from ..data import mean_and_error, t_quantile
from ..measures import row_losses
from ..util import listed
from .ranking import log_loss
from .trial import Trial


@dataclass(frozen=True, eq=False)
class SegmentGain:
    """`gain` is the mean log loss saved per row, and `low` to `high` its 95% interval."""

    by: tuple[str, ...]
    trial: Trial
    single_map_nll: float
    nll: float
    low: float
    high: float

    @classmethod
    def between(cls, single_map: Trial, by_segment: Trial, by: tuple[str, ...]) -> Self:
        before, after = single_map.calibrated, by_segment.calibrated
        gain, error = mean_and_error(row_losses(before) - row_losses(after), after.design)
        margin = t_quantile(after.design) * error
        return cls(
            by, by_segment, log_loss(before), log_loss(after), low=gain - margin, high=gain + margin
        )

    @property
    def gain(self) -> float:
        return self.single_map_nll - self.nll

    @property
    def helps(self) -> bool:
        return self.low > 0

    @property
    def sentence(self) -> str:
        subject = f"Calibrating by {listed(self.by, 5)}"
        if self.helps:
            return (
                f"{subject} lowers the held-out log loss from {self.single_map_nll:.4f} to "
                f"{self.nll:.4f}."
            )
        return (
            f"{subject} gains nothing beyond chance: the held-out log loss is {self.nll:.4f}, "
            f"against {self.single_map_nll:.4f} with one map."
        )
