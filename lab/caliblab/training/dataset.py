"""Labelled rows to train on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from caliblab.data.arrays import Bools, Indices
from caliblab.data.predictions import Source


@dataclass(frozen=True, eq=False)
class Dataset:
    features: pd.DataFrame
    outcome: Bools
    source: Source = field(default_factory=Source)
    provenance: Mapping[str, object] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def rarest(self) -> int:
        """The number of rows in the smaller class."""
        return int(min(self.outcome.sum(), (~self.outcome).sum()))

    def take(self, rows: Indices) -> "Dataset":
        return replace(self, features=self.features.iloc[rows], outcome=self.outcome[rows])

    def split(self, share: float, seed: int) -> tuple["Dataset", "Dataset"]:
        """The rest, and a stratified share of the rows."""
        rest, held_out = train_test_split(
            np.arange(len(self)), test_size=share, stratify=self.outcome, random_state=seed
        )
        return self.take(rest), self.take(held_out)
