"""Likelihoods that two labs' own programs reached on their data: ours must be as good."""

import pandas as pd

import bayes_judgment as bj

TOLERANCE = 0.01


def excess(fit, stored, block):
    """Our negative log-likelihoods minus the stored ones, and ours as blocks × models."""
    ours = fit.models().astype({"participant": int}).set_index(["participant", block, "model"]).nll
    difference = ours.reindex(stored.index) - stored
    assert difference.notna().all()
    return difference, ours.unstack()


def test_cat_unlearn(real_data):
    stored = pd.read_csv(real_data / "cat-unlearn/stored-fits.csv")
    names = {"rand_guess": "guess", "bias_guess": "biased_guess", "unix": "1dx", "uniy": "1dy"}
    stored["model"] = stored.model.str.replace(r"^nll_|_\d$", "", regex=True)
    stored = stored.replace({"model": names | {"gcc_eq": "conjunction"}})
    best_side = stored.groupby(["subject", stored.block + 1, "model"]).nll.min()
    model = bj.DBM(
        real_data / "cat-unlearn/trials/*.csv",
        participant="subject",
        trial="trial",
        dimensions=["x", "y"],
        response="resp",
        labels=["A", "B"],
        block=100,
    )
    difference, ours = excess(model.fit_mle(z_limit=3), best_side, "block")
    assert len(difference) == 57 * 6
    assert difference.max() <= TOLERANCE
    assert (ours["glc"] <= ours[["1dx", "1dy"]].min(axis=1) + 1e-9).all()


def test_grt_on_edmunds(real_data):
    stored = pd.read_csv(real_data / "edmunds2019/PLY22-grt-fits.csv", index_col=[0, 1])
    stored["conjunction"] = stored[["CJ1", "CJ2", "CJ3", "CJ4"]].min(axis=1)
    names = {"RND": "guess", "RND_BIAS": "biased_guess", "UDF": "1dx", "UDO": "1dy", "GLC": "glc"}
    stored = stored.rename(columns=names)[[*names.values(), "conjunction"]].stack()
    model = bj.datasets.get("edmunds2019_ply22").model("dbm", drop={"RT": {"at_least": 5}})
    difference, ours = excess(model.fit_mle(z_limit=7, rescale=False), stored, "Block")
    assert len(difference) == 74 * 6
    assert difference.max() <= TOLERANCE
    assert (ours["glc"] <= ours[["1dx", "1dy"]].min(axis=1) + 1e-9).all()
