"""What the report calls our columns, outcomes and tables. Other names get a plain default."""

NAMES = {
    # Estimates and tests
    "parameter": "Measure",
    "mean": "Estimate",
    "low": "95% interval from",
    "high": "95% interval to",
    "p_positive": "Probability above 0",
    "bf10": "Bayes factor (BF10)",
    "bf10_error": "Relative error",
    "bf10_is_bound": ">",
    "scale": "Prior's width (1 = as fitted)",
    "n": "n",
    "t": "t",
    "df": "df",
    "df_num": "df, effect",
    "df_den": "df, error",
    "p_value": "p",
    "p_value_gg": "p, Greenhouse-Geisser",
    "d": "Cohen's d",
    "partial_eta_sq": "Partial η²",
    "r": "Correlation (r)",
    # Comparing models
    "k": "Parameters",
    "nll": "Negative log-likelihood",
    "rss": "Squared error (RSS)",
    "n_weight": "n with a weight",
    "dbm_model": "Best single strategy",
    "dbm_bic": "Its BIC",
    # Judgments
    "alpha": "α",
    "s": "Similarity (s)",
    "sigma": "Noise (σ)",
    "nu": "Degrees of freedom (ν)",
    "w0": "Intercept",
    "rule_share": "Rule's share of the variation",
    "perfect": "Perfect responder",
    "moved": "Change in α",
    "alpha_identified": "α identified",
    "s_identified": "s identified",
    "p_rule": "Probability of rule",
    "p_exemplar": "Probability of exemplar",
    "p_guessing": "Probability of guessing",
    # Categorization
    "p_a": "Probability of response A",
    "label": "Response inside (1 = A)",
    "lapse": "Lapse rate",
    "frequency": "Frequencies",
    "switches_within": "Switches within a system",
    "switches_between": "Switches between systems",
    "switch_rate": "Rate of switching (log-odds)",
    "switching": "Switching in any way",
    "timing": "Timing of switches",
    "bound_movement": "Movement of a bound",
    "first_trial": "First trial",
    "last_trial": "Last trial",
    "confirmed_trial": "Confirmed on trial",
    "kept_from": "Kept from trial",
    "usual_switches": "Switches in as many other trials",
    "p_switch": "Probability of a switch",
    "p_no_switch": "Probability of no switch",
    # Diagnostics
    "max_rhat": "Largest R-hat",
    "min_ess": "Smallest effective sample size",
    "divergences": "Divergent transitions",
    "draws": "Draws per chain",
    "target_accept": "Target acceptance",
    "min_effective_histories": "Fewest effective histories of a person",
    # Planning
    "estimated": "Share with an estimate",
    # Rows left out
    "first": "First of them",
}

#: Around a name of the user's: a cue, a dimension, a strategy or a process.
AROUND_A_NAME = {
    "p_{}": "Probability of {}",
    "w_{}": "Weight of {}",
    "weight_{}": "Weight of {}",
    "share_{}": "Share of trials in {}",
    "ends_in_{}": "Chance of ending in {}",
    "adopted_{}": "First trial in {}",
    "kept_from_{}": "Trial from which {} is kept",
    "kept_from_{}_if_kept": "Trial from which {} is kept, if it is",
    "switch_to_{}": "Further rate of switching to {} (log-odds)",
}

#: Around another of our names.
AROUND_OURS = {
    "fitted_{}": "{} (fitted)",
    "{}_low": "{}, low",
    "{}_high": "{}, high",
    "{}_se": "{} (SE)",
    "{}_of": "{}, found in",
}

ABBREVIATIONS = {"aic", "bic", "dbm", "ess", "rmse", "rss", "sd", "se"}

TABLES = {
    "effects": "Differences between conditions",
    "other_effects": "Differences in the other parameters",
    "conditions": "Results by condition",
    "terms": "Tests of each factor",
    "limits": "With the model's limits lifted",
    "sensitivity": "Under other priors",
    "stability": "Stability within people",
    "participants": "Each person",
    "classification": "Each person's class",
    "learning_screen": "Who learned the task",
    "model_summary": "Models compared, by condition",
    "models": "Models compared, for each person",
    "segments": "Each person's stretches of one strategy",
    "bounds": "Each person's decision bounds",
    "switches": "Each switch",
    "switch_counts": "Each person's number of switches",
    "sequences": "Each person's probable sequences",
    "phases": "Each person in each phase",
    "transitions": "Who goes from which strategy to which",
    "transition_effects": "Differences in those transitions",
    "changes": "Each person at each known change",
    "trials": "Each trial",
    "left_out": "Reasons",
}
TABLES |= {f"confirmed_{name}": f"{title} (confirmed switches)" for name, title in TABLES.items()}
