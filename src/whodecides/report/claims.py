"""A paper's verdicts, as sentences and as a table."""

from typing import get_args

import pandas as pd

from whodecides.claims import Verdict
from whodecides.report.page import Table, table


def findings(claims: pd.DataFrame) -> list[str]:
    """The tally of one study's verdicts, and each claim that failed."""
    counts = claims["verdict"].value_counts()
    tally = ", ".join(f"{counts.get(verdict, 0)} {verdict}" for verdict in get_args(Verdict))
    return [f"The {claims['study'].iloc[0]} paper's {len(claims)} claims: {tally}."] + [
        f"Not reproduced: “{claim.claim}”. We measure {claim.measured:.3f} "
        f"({claim.low:.3f} to {claim.high:.3f}); the paper has: {claim.paper}."
        for claim in claims[claims["verdict"] == "not reproduced"].itertuples()
    ]


def claims_block(
    claims: pd.DataFrame, caption: str = "Each claim, with our value and its 95 % interval."
) -> Table:
    first = ["claim", "verdict", "paper", "measured", "low", "high"]
    return table(claims[[*first, "rule", "note"]], caption, prose=("rule", "note"))
