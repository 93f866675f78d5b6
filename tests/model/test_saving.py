import io
import os
import re
import sys
from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import desip
from desip.core.errors import InputError
from desip.model.outline import _needs_no_trust
from desip.model.tags import TAGS
from running import ROOT, copy_of_desip, edit
from running import desip as command
from samples import ESTIMATORS, houses

STORED = ROOT / "tests/stored"
FRAME, NEW = houses(90), houses(seed=1)
NUMBERS = ["rooms", "Größe"]


@pytest.fixture
def reloaded(tmp_path):
    def reloaded(estimator, **options):
        desip.save(estimator, tmp_path / "my.desip")
        return desip.load(tmp_path / "my.desip", **options)

    return reloaded


@pytest.mark.parametrize("make", ESTIMATORS)
def test_a_loaded_model_predicts_the_same_and_finds_columns_by_name(reloaded, make):
    target = "town" if "Classifier" in make.__name__ else "price"
    fitted = make(random_state=0).fit(FRAME.drop(columns=target), FRAME[target])
    loaded, jumbled = reloaded(fitted), NEW.iloc[:, ::-1].rename(columns=str.upper)
    if target == "price":
        np.testing.assert_allclose(
            loaded.predict(jumbled), fitted.predict(NEW.drop(columns=target))
        )
    else:
        given = NEW.drop(columns=target)
        np.testing.assert_allclose(loaded.predict_proba(jumbled), fitted.predict_proba(given))
        assert list(loaded.predict(jumbled)) == list(fitted.predict(given))
        assert list(loaded.classes_) == list(fitted.classes_)
    for wrong, message in [(NEW.drop(columns="rooms"), "'rooms'"), (NEW.to_numpy(), "data frame")]:
        with pytest.raises(InputError, match=message):
            loaded.predict(wrong)


@pytest.mark.filterwarnings("ignore:Stochastic")
@pytest.mark.parametrize(
    "estimator",
    [
        desip.AdaptiveRegressor(ensemble.RandomForestRegressor(5)),
        desip.DESIPRegressor(ensemble.ExtraTreesRegressor(5), "rfe", n_neighbors=3, scale=False),
        desip.SelectionRegressor(
            [desip.NetworkBagRegressor(2), desip.DESIPRegressor()], "stacking"
        ),
        GridSearchCV(desip.PrunedRegressor(), {"size": [2, 3]}, cv=2),
        make_pipeline(
            SimpleImputer(),
            SelectKBest(f_regression, k=2),
            desip.SelectionRegressor(
                [
                    KNeighborsRegressor(),
                    ensemble.GradientBoostingRegressor(n_estimators=3),
                    ensemble.HistGradientBoostingRegressor(max_iter=3),
                    MLPRegressor(max_iter=3),
                ],
                "full",
            ),
        ),
    ],
)
def test_scikit_learns_members_need_no_trust_and_keep_missing_values(cli, reloaded, estimator):
    estimator.fit(FRAME[NUMBERS], FRAME["price"])
    np.testing.assert_allclose(reloaded(estimator).predict(NEW), estimator.predict(NEW[NUMBERS]))
    if hasattr(estimator, "steps"):
        with pytest.raises(InputError, match="ends a pipeline"):
            cli("predict", "my.desip", "new.csv")
        return
    found = pd.read_csv(io.StringIO(cli("predict", "my.desip", "new.csv")))
    np.testing.assert_allclose(found["prediction"], estimator.predict(NEW[NUMBERS]))


@pytest.mark.parametrize("own", [True, False])
def test_a_file_reaches_the_members_in_the_types_that_they_were_fitted_on(cli, reloaded, own):
    rooms = FRAME["rooms"]
    X = pd.DataFrame(
        {
            "flag": rooms > 3,
            "code": pd.Categorical(rooms * 7),
            "digits": (rooms % 2).astype(str),
            "count": rooms % 3,
            "town": FRAME["town"],
            "sold": FRAME["sold"].dt.tz_localize("Asia/Tokyo").dt.floor("365D"),
        }
    )
    levels = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), list(X)[:-1]))
    pool = [make_pipeline(levels, Ridge(penalty)) for penalty in (1, 2)]
    fitted = desip.AdaptiveRegressor(pool if own else None).fit(X, FRAME["price"])
    reloaded(fitted)
    X.to_csv("rows.csv", index=False)
    found = pd.read_csv(io.StringIO(cli("predict", "my.desip", "rows.csv")))
    np.testing.assert_allclose(found["prediction"], fitted.predict(X))


@pytest.mark.parametrize("labels", [[0, 10, 2], [True, False], ["007", "7"]])
def test_a_loaded_model_gives_a_files_labels_as_a_frame_would_hold_them(cli, labels):
    frame = FRAME.assign(price=np.array(labels)[FRAME["rooms"] % len(labels)])
    frame.to_csv("labels.csv", index=False)
    cli("fit", "labels.csv", "--target", "price", "--pool", "trees", "--method", "full")
    assert (desip.load("labels.desip").predict(frame) == frame["price"]).all()


def test_a_model_of_an_array_takes_arrays_of_that_width(cli, reloaded):
    X = FRAME[NUMBERS].to_numpy()
    fitted = desip.PrunedRegressor(ensemble.RandomForestRegressor(9), size=2).fit(X, FRAME["price"])
    loaded = reloaded(fitted)
    np.testing.assert_allclose(loaded.predict(X), fitted.predict(X))
    assert len(loaded.ensemble.members) == 2
    with pytest.raises(InputError, match="takes 2 columns"):
        loaded.predict(X[:, :1])
    with pytest.raises(InputError, match="without column names"):
        cli("predict", "my.desip", "new.csv")


def test_a_model_of_a_file_reads_a_frames_text_as_it_would_a_files(cli):
    cli("fit", "old.csv", "--target", "price", "--pool", "trees")
    expected = pd.read_csv(io.StringIO(cli("predict", "old.desip", "new.csv")))["prediction"]
    for frame in (NEW, pd.read_csv("new.csv"), pd.read_csv("new.csv", dtype=str)):
        np.testing.assert_allclose(desip.load("old.desip").predict(frame), expected)


class Doubled:
    def predict(self, X):
        return 2.0 * X["rooms"]


class Halved:
    def predict(self, X):
        return X["rooms"] / 2


@dataclass
class Evenly(desip.Selector):
    def fit(self, evidence):
        self.weights = np.full((1, evidence.n_members), 1 / evidence.n_members)
        return self

    def choose(self, inputs, outputs=None):
        return desip.Choice(self.weights)


def test_all_outside_code_is_named_at_once(reloaded, monkeypatch):
    monkeypatch.setitem(sys.modules, "own_code", sys.modules[__name__])
    for kind in (Doubled, Halved, Evenly):
        monkeypatch.setattr(kind, "__module__", "own_code")
    fitted = desip.SelectionRegressor([Doubled(), Halved()], Evenly()).fit(FRAME, FRAME["price"])
    with pytest.raises(InputError) as refusal:
        reloaded(fitted)
    names = re.findall(r"--trust (\S+)", str(refusal.value))
    assert len(names) == 3
    np.testing.assert_allclose(reloaded(fitted, trust=names).predict(NEW), 1.25 * NEW["rooms"])


def test_only_scikit_learns_own_classes_are_trusted():
    assert _needs_no_trust("sklearn.neighbors._kd_tree.KDTree")
    others = ["sklearn.datasets._base.Path", "sklearn.datasets.fetch_file", "sklearn.absent.A"]
    assert not any(map(_needs_no_trust, others))


def test_save_refuses_clearly(tmp_path):
    X, y, path = FRAME[["rooms"]], FRAME["price"], tmp_path / "notes.txt"
    for estimator in (desip.PrunedRegressor(), Ridge().fit(X, y)):
        with pytest.raises(InputError, match="not a fitted estimator of desip's"):
            desip.save(estimator, path)
    nameless = desip.DESIPRegressor(method=lambda outputs, targets: range(32), n_neighbors=2)
    piped = make_pipeline(FunctionTransformer(lambda X: 2 * X), desip.PrunedRegressor())
    for estimator in (nameless, piped):
        with pytest.raises(InputError, match="top level of a module"):
            desip.save(estimator.fit(X, y), path)
    path.write_text("mine")
    with pytest.raises(InputError, match="not overwrite"):
        desip.save(desip.PrunedRegressor().fit(X, y), path)
    assert path.read_text() == "mine"


def test_a_flipped_bit_is_refused_or_harmless(tmp_path):
    content, path = (STORED / "format2_pruned_trees.desip").read_bytes(), tmp_path / "a.desip"
    expected, refused = desip.load(STORED / "format2_pruned_trees.desip").predict(NEW[:3]), 0
    for bit in np.random.default_rng(0).integers(8 * len(content), size=150):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            np.testing.assert_array_equal(desip.load(path).predict(NEW[:3]), expected)
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("stored", sorted(STORED.glob("*.desip")), ids=lambda path: path.stem)
def test_stored_models_still_predict_the_same(cli, stored):
    desip.save(desip.load(stored), "again.desip")
    for model in (stored, "again.desip"):
        found = pd.read_csv(io.StringIO(cli("predict", model, STORED / "new.csv")))
        expected = pd.read_csv(stored.with_suffix(".csv"))
        pd.testing.assert_frame_equal(found, expected, rtol=1e-5, atol=1e-6)


def test_every_tag_names_code_that_lives_there():
    for path in TAGS.values():
        assert f"{resolve_name(path).__module__}:{resolve_name(path).__qualname__}" == path


def test_code_can_move_without_breaking_a_saved_model(cli, tmp_path):
    cli("fit", "old.csv", "--target", "price", "--method", "desip_oa")
    assert "desip." not in np.load("old.desip")["outline"].tobytes().decode()
    library, environment = copy_of_desip(tmp_path)
    (library / "selection/desip.py").rename(library / "selection/moved.py")
    edit(library / "selection/registry.py", ".desip:", ".moved:")
    found = command(tmp_path, "predict", "old.desip", "new.csv", env=environment)
    assert found == cli("predict", "old.desip", "new.csv")


def test_a_read_only_folder_is_refused_before_training(cli, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK)  # Root may write anywhere.
    monkeypatch.setattr("desip.ensemble.train_pool", None)
    with pytest.raises(InputError, match=r"Cannot write new/my\.desip: the folder .* read-only"):
        cli("fit", "old.csv", "--target", "price", "--out", "new/my.desip")
