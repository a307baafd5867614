"""The model's log density and its gradient, compiled by Numba.

Arrays have the unit (a person in one within-person cell) as their last axis, so that the inner
loops run over people and use the processor's vector instructions. Judgments and cues are
standardised. A name that starts with `d_` is the derivative of the log density by that quantity.
"""
