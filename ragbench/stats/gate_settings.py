"""The `gate` block of the config."""

from typing import Self

from pydantic import Field, model_validator

from ragbench.settings import Settings


class Limit(Settings):
    """Bounds on one metric."""

    min: float | None = Field(None, description="The candidate's value must be at least this.")
    max: float | None = Field(None, description="The candidate's value must be at most this.")
    max_drop: float | None = Field(None, ge=0, description="The most that it may fall from the base.")
    max_rise: float | None = Field(None, ge=0, description="The most that it may rise from the base.")

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if all(bound is None for _, bound in self):
            raise ValueError("a limit needs min, max, max_drop or max_rise")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g}), so nothing can pass")
        return self


class GateSettings(Settings):
    """What a candidate must show to pass `ragbench gate`."""

    min_pass_rate: float = Field(
        0.9, ge=0, le=1, description="The lower 95% bound of the pass rate must reach this."
    )
    max_regressions: int = Field(
        2, ge=0, description="The most cases that may pass in the base and fail in the candidate."
    )
    min_not_worse: float = Field(
        0.95, ge=0, le=1, description="The share of bootstrap draws that must be within the margin."
    )
    margin: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The drop in pass rate that counts as no worse. Default: 5 / n, within 0.02 to 0.035.",
    )
    limits: dict[str, Limit] = Field({}, description="Bounds on single metrics, by name.")
    slices: list[str] = Field([], description="Slices in which a significant drop fails the gate.")
