"""Follow the advice of an error message, as a user who copies it would."""

import ast
import re

import pytest

import bayes_judgment as bj


def refusal(build, match=None, **settings):
    """The message with which `build` refuses these settings."""
    with pytest.raises(bj.DataError, match=match) as caught:
        build(**settings)
    return str(caught.value)


def advised(message, *names):
    """The first value that a message writes out for each of these settings."""
    return {name: _literal(re.split(rf"\b{name}=", message, maxsplit=1)[1]) for name in names}


def _literal(text):
    for end in range(1, len(text) + 1):
        try:
            return ast.literal_eval(text[:end])
        except SyntaxError:
            continue
    raise AssertionError(f"No value starts {text!r}.")
