"""The closing task: softmax regression on labels that are text."""

from typing import Any

import numpy as np
import pandas as pd

from glmcourse.exercise import Applied, Baseline, Quantity
from glmkit import datasets


def _report(
    train: pd.DataFrame, new: pd.DataFrame, others: list[str], steps: int = 300, against: int = 2
) -> Any:
    columns = ["income_k", *others]
    centre, scale = train[columns].mean(), train[columns].std()
    X, X_new = (np.c_[np.ones(len(t)), (t[columns] - centre) / scale] for t in (train, new))
    T = pd.get_dummies(train["mode"]).to_numpy(float)

    def chances(eta: Any) -> Any:
        return np.exp(eta) / np.exp(eta).sum(axis=1, keepdims=True)

    theta = np.zeros((X.shape[1], 4))
    for _ in range(steps):
        theta = theta + X.T @ (T - chances(X @ theta)) / len(X)
    per_10k = 10 * (theta[1, 3] - theta[1, against]) / scale["income_k"]
    return {"predictions": chances(X_new @ theta), "odds_ratio": np.exp(per_10k)}


def _shares(train: pd.DataFrame, new: pd.DataFrame) -> Any:
    return pd.get_dummies(train["mode"]).mean()


def _journeys() -> pd.DataFrame:
    """Air and bus change places. Income acts alike on air and car, so with air as the reference,
    train's own coefficient would pass for the difference that the task asks for.
    """
    rows = datasets.journeys()
    return rows.assign(mode=rows["mode"].replace({"air": "bus", "bus": "air"}))


def _other_choices(rows: pd.DataFrame) -> pd.DataFrame:
    """Car and train change places too, and income acts more strongly than the noise of a split."""
    mode = rows["mode"].replace({"car": "train", "train": "car"})
    return rows.assign(mode=mode.mask(rows["income_k"] <= 15, "car"))


mode_model = Applied(
    "mode_model",
    expected=lambda train, new: _report(train, new, ["party_size"]),
    table=_journeys,
    response="mode",
    loss="classes",
    baselines=[Baseline("the shares of the modes in `train`", _shares, 0.97)],
    quantities={"odds_ratio": Quantity(rtol=0.15)},
    alter=_other_choices,
    from_scratch=True,
)


@mode_model.mistake("This is the factor for car against train. The task asks for the reverse.")
def comparison_reversed(train: pd.DataFrame, new: pd.DataFrame) -> Any:
    result = _report(train, new, ["party_size"])
    return result | {"odds_ratio": 1 / result["odds_ratio"]}


@mode_model.mistake("This compares train with the reference class. The task compares it with car.")
def against_the_reference(train: pd.DataFrame, new: pd.DataFrame) -> Any:
    return _report(train, new, ["party_size"], against=0)


@mode_model.mistake("This is the change in the log-odds. The task asks for a factor on the odds.")
def log_odds_for_odds(train: pd.DataFrame, new: pd.DataFrame) -> Any:
    result = _report(train, new, ["party_size"])
    return result | {"odds_ratio": np.log(result["odds_ratio"])}


@mode_model.mistake("This is the factor for 1,000 dollars. The task asks about 10,000.")
def per_thousand(train: pd.DataFrame, new: pd.DataFrame) -> Any:
    result = _report(train, new, ["party_size"])
    return result | {"odds_ratio": result["odds_ratio"] ** 0.1}


@mode_model.mistake(
    "This is the factor for about 20,000 dollars. If you scaled the income, undo the scaling."
)
def per_standard_deviation(train: pd.DataFrame, new: pd.DataFrame) -> Any:
    result = _report(train, new, ["party_size"])
    return result | {"odds_ratio": result["odds_ratio"] ** (train["income_k"].std() / 10)}


@mode_model.alternative
def income_alone(train: pd.DataFrame, new: pd.DataFrame) -> Any:
    return _report(train, new, [], steps=100)


@mode_model.alternative
def every_feature(train: pd.DataFrame, new: pd.DataFrame) -> Any:
    return _report(train, new, ["party_size", "drive_minutes"])
