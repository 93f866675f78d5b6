"""How far to trust each candidate change to the prediction."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls
from scipy.special import ndtr

from desip.selection.adaptive.static import FOLDS

DOUBT = 0.5  # Standard errors that a candidate's benefit must clear before it counts.
PENALTY = 35.0  # In rows' worth of squared residual.


def blend(changes: np.ndarray, residuals: np.ndarray, weighting: int) -> np.ndarray:
    """Non-negative shares of `changes`, rows x candidates x outputs, that explain `residuals`.

    The first `weighting` candidates move weight between members, so their shares sum to at most 1.
    """
    if not (noise := (residuals**2).mean()):
        return np.zeros(changes.shape[1])
    design = changes.swapaxes(1, 2).reshape(-1, changes.shape[1])
    benefit = np.matvec(changes, residuals) / noise
    believed = benefit.sum(axis=0) - DOUBT * np.linalg.norm(benefit, axis=0)
    gram = design.T @ design / noise
    root = np.linalg.cholesky(gram + (PENALTY + 1e-12 * gram.trace()) * np.eye(len(gram)))
    shares = nnls(root.T, solve_triangular(root, believed, lower=True))[0]
    shares[:weighting] /= max(1, shares[:weighting].sum())
    return shares


def cross_validated(changes: np.ndarray, residuals: np.ndarray, weighting: int) -> np.ndarray:
    """The blended change for each row, from shares fitted without its fold."""
    blended, fold = np.zeros_like(residuals), np.arange(len(residuals)) % FOLDS
    for held in (fold == one for one in np.unique(fold)):
        blended[held] = blend(changes[~held], residuals[~held], weighting) @ changes[held]
    return blended


def confidence(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The chance that our residuals, rows x outputs, are truly the smaller."""
    lead = (theirs**2 - ours**2).sum(axis=1)
    return float(ndtr(lead.sum() / (np.linalg.norm(lead) or 1)))
