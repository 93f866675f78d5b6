import numpy as np


def by_trimmed_error(outputs, targets, keep=0.9):
    """Rank members by their mean absolute error, without each one's worst rows."""
    errors = np.sort(np.abs(outputs - targets[:, None]), axis=0)
    return errors[: max(1, round(keep * len(errors)))].mean(axis=0).argsort(kind="stable")
