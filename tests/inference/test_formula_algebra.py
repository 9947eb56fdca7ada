"""Formulas expand as R's do, and print as they can be typed."""

from pathlib import Path

import pandas as pd
import pytest

from whodecides import InputError
from whodecides.inference.design.formulas import parse_formula, term_key

BY_R = pd.read_csv(Path(__file__).with_name("r_terms.csv"), keep_default_na=False)


def test_terms_are_those_of_r():
    for text, intercept, terms in BY_R.itertuples(index=False):
        expected = [frozenset()] * intercept + [frozenset(t.split(":")) for t in terms.split()]
        if expected:
            assert list(map(term_key, parse_formula(f"y ~ {text}").terms)) == expected, text


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("x + (x - 1 | g)", "x + (0 + x || g)"),
        ("x + (0 + x | g) + (1 | g)", "x + (1 + x || g)"),
        ("(a * b || g)", "1 + (1 + a + b + a:b || g)"),
        ("(1 | site/room)", "1 + (1 | site) + (1 | site:room)"),
        ("0 + `a^b c`:C(d, 'x||y') + log(e)", "0 + log(e) + `a^b c`:C(d, 'x||y')"),
    ],
)
def test_a_printed_formula_reads_back_as_itself(typed, printed):
    assert str(parse_formula(f"y ~ {typed}")) == f"y ~ {printed}"
    assert str(parse_formula(f"y ~ {printed}")) == f"y ~ {printed}"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("x + x^2", "does not square x"),
        ("(a + b)^c", "whole number"),
        ("a * (1 | g)", "can only be added"),
        ("a - (1 | g)", "is added"),
        ("a + 2", "not just a column"),
        ("a + `b", "cannot be read"),
        ("a > b", "cannot be read"),
        ("(" * 300 + "a" + ")" * 300, "too long"),
    ],
)
def test_what_has_no_meaning_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        parse_formula(f"y ~ {typed}")
