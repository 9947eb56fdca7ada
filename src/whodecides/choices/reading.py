"""From the user's files and the settings of `trace` to the study that is fitted."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whodecides._support.checks import require
from whodecides._support.provenance import digests_of
from whodecides.choices.attributes import Attributes, labels_in, matrices_in, similarity_files
from whodecides.choices.columns import (
    USUAL_NAMES,
    choices_table,
    parts_of,
    roles_in,
    unnamed_columns,
)
from whodecides.choices.ibl import knots_of
from whodecides.choices.offers import offer_columns, offers_in, payoffs_not_chosen
from whodecides.choices.order import memory_shows
from whodecides.choices.settings import TraceSettings
from whodecides.learning.tracing.histories import histories_of
from whodecides.learning.tracing.model import PARAMETERS, TracedModel, model_of
from whodecides.learning.tracing.payoffs import Pools, pools_of
from whodecides.report.page import and_list, literal
from whodecides.tables import UserTable, read_data
from whodecides.trials.joining import join_people


class Study(NamedTuple):
    """All that `trace` has read and checked before its work."""

    traced: TracedModel
    """With the grid for each person's best setting."""
    pools: Pools
    arguments: dict[str, Any]
    """Those of `model_of`."""
    partial: dict[str, str]
    """How each attribute that matches in part is compared, in words."""
    offers_from: str
    choices: list[str]
    """What else was decided about the task, in sentences."""
    consequences: list[str]
    """The user's columns that the choice determines."""
    files: list[str]
    digests: dict[str, str]
    notes: list[str]
    warnings: list[str]


def _named(columns: list[str]) -> str:
    return and_list(f"`{literal(name)}`" for name in columns)


def _is_the_selection_task(data: UserTable, table: pd.DataFrame) -> bool:
    """hBayesDM writes the pair as a `type` such as 12, and the choice as 1 for the first."""
    if not (data.has("subjID") and data.has("type")):
        return False
    return (
        set(table["choice"].dropna()) <= {"0", "1"}
        and data.text("type").str.fullmatch(r"\d\d").all()
    )


def _offers(
    data: UserTable,
    names: Mapping[str, str],
    table: pd.DataFrame,
    options: list[str],
    exact: list[str],
) -> tuple[pd.DataFrame, str]:
    """Each row's options, and where they come from. The choices in `table` become options too."""
    columns = parts_of(data, names["offer"]) if "offer" in names else []
    require(not (columns and options), "Give --options or --columns offer=…, not both.")
    if not (columns or options) and _is_the_selection_task(data, table):
        columns, pairs = ["type"], data.text("type")
        chosen = pairs.str[0].where(table["choice"] == "1", pairs.str[1])
        table["choice"] = chosen.where(table["choice"].notna())
    elif not (columns or options):
        columns = offer_columns(data, table["choice"], unnamed_columns(data, names))
    if columns:
        offers, table["choice"] = offers_in(data, columns, table["choice"])
        return offers, f"as {_named(columns)} {'say' if columns[1:] else 'says'}"
    found = histories_of(table, exact, options=options or None, place=data.place)
    offers = found.offers[["row", "option"]].assign(row=found.table.index[found.offers["row"]])
    return offers, "as you listed" if options else "going by the choices"


def _memory(table: pd.DataFrame, restarts: bool, asked: str | None) -> tuple[bool, list[str]]:
    """Whether it starts afresh in each block, and why."""
    require(
        asked != "afresh" or "block" in table, "--memory afresh needs blocks: --columns block=NAME."
    )
    if "block" not in table or table.groupby("participant")["block"].nunique().max() == 1:
        return False, []
    if asked:
        afresh, why = asked == "afresh", "as you asked"
    elif not restarts:
        afresh, why = False, "since the trials are numbered on"
    elif memory_shows(table):
        afresh, why = False, "since people open one with the option that paid best in the last"
    else:
        afresh, why = True, "since the trial numbers do, and people's first choices show no memory"
    what = "starts afresh in each block" if afresh else "carries over between blocks"
    other = "" if asked else f" If not, give `--memory {'carries' if afresh else 'afresh'}`."
    return afresh, [f"Memory {what}, {why}.{other}"]


def _known_rows(data: UserTable, name: str, values: tuple[str, ...]) -> pd.Series:
    meant = [data.label_of(name, each) for each in values]
    column = data.labels(name, meant, amounts=True)
    require(
        column.isin(meant).any(),
        f"--known: `{name}` is never {','.join(values)}. It holds {column.iat[0]!r}, for one.",
    )
    return column.isin(meant)


def _grid(settings: TraceSettings, payoffs: pd.Series, matches_in_part: bool) -> dict[str, Any]:
    largest, given = payoffs.max(), {n: grid for n, grid in settings if n in PARAMETERS and grid}
    given |= {name: [value] for name, value in settings.fixed.items() if name in PARAMETERS}
    free = ["decay", "noise", *["mismatch_penalty"] * matches_in_part]
    knots = knots_of(
        [n for n in free if len(given.get(n, ())) != 1], min(given.get("temperature", [np.nan]))
    )
    return {
        "default_utility": largest + (abs(largest) or payoffs.abs().max()) / 10,
        **knots,
        **given,
    }


def read_study(source: Any, settings: TraceSettings, seed: int, cores: int | None) -> Study:
    """Read files or a DataFrame of choices, and refuse what cannot be fitted."""
    how, weights, roles = settings.similarity, settings.weights, ", ".join(USUAL_NAMES)
    require(settings.columns.keys() <= USUAL_NAMES.keys(), f"--columns can name only {roles}.")
    require(weights.keys() <= how.keys(), "--weights can name only columns of --similarity.")
    files = similarity_files(how)
    matrices = {name: matrices_in(file) for name, file in files.items()}
    as_typed = [
        settings.columns.get(role) or "+".join(USUAL_NAMES[role])
        for role in ("participant", "choice")
    ]
    text = [*as_typed, *(p for each in as_typed for p in parts_of(None, each))]
    text += [name for name in files if labels_in(matrices[name])]
    wanted = [*settings.columns.values(), "trial", "outcome", *settings.attributes, *how]
    data = read_data(source, wanted=[*wanted, *settings.known], text=text)
    names, warnings = roles_in(data, settings.columns), list[str]()
    options = [data.label_of(names["choice"], each) for each in settings.options]
    table, restarts = choices_table(data, names, options, warnings)
    require(
        table["outcome"].notna().any(),
        f"`{names['outcome']}` is empty, so there is nothing to learn from.",
    )
    rest = data.table.drop(columns=[*table, *USUAL_NAMES], errors="ignore")
    reader = Attributes(data, names, table, pd.DataFrame())
    exact = [reader.exact(name) for name in settings.attributes if data.has(name)]
    exact = list(dict.fromkeys([*["problem"] * ("problem" in table), *exact]))
    of_situation = [
        n for n in exact if n != "choice" and (table.groupby(n)["choice"].nunique() > 1).any()
    ]
    with_groups = table.join(rest.drop(columns=list(table), errors="ignore"))
    reader.offers, offers_from = _offers(data, names, with_groups, options, of_situation)
    table["choice"] = with_groups["choice"]
    exact += [reader.exact(name) for name in settings.attributes if not data.has(name)]
    afresh, choices = _memory(table, restarts, settings.memory)
    consequences = [
        name
        for role in ("choice", "outcome", "forgone", "unseen")
        for name in parts_of(data, names.get(role, role))
    ]
    for role, what in (("forgone", "saw"), ("unseen", "did not see")):
        if role in names:
            reader.offers[role] = payoffs_not_chosen(
                data, columns := parts_of(data, names[role]), reader.offers
            )
            choices.append(
                f"People {what} what the other options paid, which is in {_named(columns)}."
            )
    for name, way in how.items():
        reader.partial(name, way, matrices.get(name, {}), weights.get(name))
    reader.move_to_options([*exact, *reader.measures])
    delay = reader.exact(settings.delay) if isinstance(settings.delay, str) else settings.delay
    if delay:
        late = (
            f"as many trials late as `{literal(delay)}` says"
            if isinstance(delay, str)
            else f"{delay} trial(s) late"
        )
        choices.append(f"Outcomes were seen {late}.")
    payoffs_by = settings.payoffs_by and [reader.exact(name) for name in settings.payoffs_by]
    table = rest.drop(columns=list(table), errors="ignore").assign(
        **{str(n): c for n, c in table.items()}
    )
    if settings.people:
        table, doubts = join_people(table, settings.people)
        warnings += doubts
    given: dict[str, Any] = {
        "attributes": exact,
        "similarity": reader.measures,
        "weights": reader.weights,
    }
    given |= {"options": reader.offers.drop(columns="place", errors="ignore"), "delay": delay}
    given["known"] = (
        _known_rows(data, *next(iter(settings.known.items()))) if settings.known else None
    )
    payoffs = pd.concat([table["outcome"], reader.offers.get("forgone")])
    given |= {"afresh": "block" if afresh else None, **_grid(settings, payoffs, bool(how))}
    given |= {"draws": settings.draws, "seed": seed, "threads": cores}
    traced = model_of(table, given, data.place)
    pools = pools_of(traced.histories, payoffs_by)
    digests = digests_of([*data.files, *files.values(), *filter(None, [settings.people])])
    about = reader.in_words, offers_from, choices, consequences, list(map(str, data.files))
    return Study(traced, pools, given, *about, digests, data.notes, [*data.warnings, *warnings])
