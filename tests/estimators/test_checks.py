from sklearn.utils.estimator_checks import parametrize_with_checks

import desip


@parametrize_with_checks([getattr(desip, name)() for name in desip.__all__])
def test_scikit_learns_estimator_checks(estimator, check, monkeypatch):
    # Some 150 fits at the paper's search budget would take minutes.
    monkeypatch.setattr("desip.selection.criteria.learning.GENERATIONS", 3)
    check(estimator)
