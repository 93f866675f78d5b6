"""The fitted pools on which the selection methods are compared."""

from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from common import scaled_target
from desip import NetworkBagRegressor, NetworkMixClassifier


def regression(seed):
    return {
        "networks": NetworkBagRegressor(random_state=seed),
        "trees": ensemble.RandomForestRegressor(50, random_state=seed),
        "mixed": [
            linear_model.Ridge(),
            scaled_target(linear_model.Lasso(0.05)),
            neighbors.KNeighborsRegressor(),
            scaled_target(svm.SVR()),
            tree.DecisionTreeRegressor(max_depth=6, random_state=seed),
            ensemble.RandomForestRegressor(30, random_state=seed),
            ensemble.ExtraTreesRegressor(30, random_state=seed),
            ensemble.GradientBoostingRegressor(random_state=seed),
        ],
    }


def classification(seed):
    return {
        "networks": NetworkMixClassifier(random_state=seed),
        "trees": ensemble.RandomForestClassifier(45, random_state=seed),
        "mixed": [
            linear_model.LogisticRegression(),
            GaussianNB(var_smoothing=1e-3),
            LinearDiscriminantAnalysis(),
            neighbors.KNeighborsClassifier(),
            tree.DecisionTreeClassifier(max_depth=6, random_state=seed),
            ensemble.RandomForestClassifier(30, random_state=seed),
            ensemble.GradientBoostingClassifier(n_estimators=30, random_state=seed),
        ],
    }


def fitted(task, seed, X, y):
    pools = regression(seed) if task == "regression" else classification(seed)
    return {
        name: [model.fit(X, y) for model in pool] if isinstance(pool, list) else pool.fit(X, y)
        for name, pool in pools.items()
    }
