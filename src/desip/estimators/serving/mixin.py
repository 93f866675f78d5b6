"""The estimators' `to_sklearn`."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from desip.estimators.base import EnsembleEstimator


class Exportable(EnsembleEstimator):
    def to_sklearn(self) -> Any:
        """The selected members as a fitted scikit-learn model that needs no desip.

        It is a forest or a voting ensemble where one can predict the same, in a pipeline if the
        pool has steps, and it shares nothing with the pool. A method that chooses anew for each
        row, and members that only desip can call, raise an error.
        """
        from desip.estimators.serving.export import to_sklearn  # It loads much of scikit-learn.

        check_is_fitted(self)
        return to_sklearn(self.ensemble_, self.reading_.kinds if self.reading_ else {})
