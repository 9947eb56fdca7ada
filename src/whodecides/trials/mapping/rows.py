"""From the rows of the files to one row of text for each trial."""

import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.cells import Cells, left_out_notes
from whodecides.tables.columns import by_its_labels
from whodecides.tables.ids import one_id_each
from whodecides.tables.labels import with_level_words
from whodecides.tables.layout import TOTALS
from whodecides.tables.spelling import comparable, comparables
from whodecides.trials.design import KEY, OUTCOMES, listed, name_key, quoted
from whodecides.trials.mapping import ordering, outcomes
from whodecides.trials.mapping.column_map import ColumnMap, Rule, as_yaml
from whodecides.trials.mapping.doubts import Doubts
from whodecides.trials.mapping.matching import ColumnPlan
from whodecides.trials.mapping.ordering import Runs
from whodecides.trials.mapping.rules import Mapper, declared_for, stated, with_empty

_YES_OR_NO = ("asked", "feedback", "forced", *OUTCOMES)


def _participants(mapper: Mapper, rule: Rule, rows: pd.Index) -> pd.Series:
    """An id that is carried holds for its JSON array, or else for its file."""
    cells = mapper.cells
    if rule.carry:
        file = pd.Series(cells.file_index)
        ids = mapper.carried("participant", rule, file * (cells.array.max() + 1) + cells.array)
        ids = ids.mask(ids == "")
        alone = ids.groupby(file).transform("nunique") == 1
        ids = ids.fillna(ids.groupby(file).transform("first").where(alone)).fillna("")[rows]
    else:
        ids = mapper.apply(rule, rows)
    return with_empty(rule, ids).fillna(stated(rule, rule.otherwise))


def _applied(mapper: Mapper, plan: ColumnPlan, name: str, rows: pd.Index) -> pd.Series:
    """A value is carried from any row of the person's, even one that `keep` leaves out."""
    if not (rule := plan.rules[name]).carry:
        return mapper.apply(rule, rows)
    everybody = _participants(mapper, plan.rules["participant"], mapper.cells.text.index)
    owners = everybody[everybody.isin(everybody[rows].unique()) & (everybody != "")]
    return mapper.carried(name, rule, owners).reindex(rows)


def _by_labels(cells: Cells, name: str, rule: Rule, column: pd.Series) -> pd.Series:
    if not (declared := declared_for(cells, rule)) or not declared.coded:
        return column
    if not declared.yes_and_no() and set(declared.labels) == {"0", "1"} != {
        *declared.labels.values()
    }:
        cells.warn(
            f"In `{name}`, {quoted(declared.labels['1'])} is taken as yes and "
            f"{quoted(declared.labels['0'])} as no, by their codes. Confirm it, or swap them:",
            f"{name}: {as_yaml(rule.written() | {'values': {1: 'yes', 0: 'no'}})}",
        )
    return by_its_labels(cells, name_key(str(rule.source)), column)


def _column(mapper: Mapper, plan: ColumnPlan, name: str, participant: pd.Series) -> pd.Series:
    cells, rows = mapper.cells, participant.index
    if name in plan.kept:
        typed = cells.text[plan.kept[name]].loc[rows]
        return with_level_words(cells, name, typed, cells.clean(typed), participant)
    rule, column = plan.rules[name], _applied(mapper, plan, name, rows)
    if name in _YES_OR_NO and name not in plan.ordinary:
        return _by_labels(cells, name, rule, column)
    if rule.source and rule.empty is None and (name in plan.others or name == "adviser"):
        typed = mapper.typed(rule, rows)
        typed = typed.mask(comparables(typed).isin(list(map(comparable, rule.values))), "")
        if not rule.model_copy(update={"values": {}}).changes_values():
            levels = with_level_words(cells, name, typed, column.fillna(""), participant)
            return levels.where(column.notna())
    return column


def _refuse_if_none_left(cells: Cells, rows: pd.Series | pd.DataFrame) -> None:
    if rows.empty:
        why = " ".join(left_out_notes(cells.left_out))
        raise InputError(f"{cells.files[0]}: no trials are left. {why} Check the columns and map.")


def _with_all_rows(
    mapper: Mapper, plan: ColumnPlan, column_map: ColumnMap
) -> tuple[pd.DataFrame, Runs]:
    cells = mapper.cells
    keep = mapper.holds(column_map.keep, cells.text.index)
    cells.leave_out(~keep, "not selected by `keep` in the column map")
    participant = _participants(mapper, plan.rules["participant"], keep.index[keep])
    totals = participant.str.fullmatch("(grand )?totals?:?|sum|average", case=False)
    cells.leave_out(totals, TOTALS)
    trial, runs = ordering.number_trials(mapper, plan, participant[~totals], column_map.runs)
    _refuse_if_none_left(cells, trial)
    rows = trial.index
    numbered = "trial" in plan.rules and not (plan.rules["trial"].row_order or plan.joined)
    participant = one_id_each(cells, participant[rows], trial if numbered else None)
    names = [name for name in (*plan.rules, *plan.kept) if name not in KEY]
    text = pd.DataFrame(
        {"participant": participant, "trial": trial}
        | {name: _column(mapper, plan, name, participant) for name in names}
    )
    cells.refuse(
        (text["participant"] == "") & (text["asked"].fillna("") != ""),
        "a trial has no participant. Fill in the id on every row (a merged cell holds it only "
        "once), or leave such rows out with `keep` in a column map. If each file holds one id, "
        "add `carry: true` to the rule for `participant`.",
    )
    cells.leave_out(text["participant"] == "", "no participant and no choice")
    return text[text["participant"] != ""], runs


def _without_missed_trials(cells: Cells, text: pd.DataFrame) -> pd.DataFrame:
    ordering.note_gaps(cells, text[KEY].sort_values(KEY))
    missed = text["asked"] == ""
    has_choice = (~missed).groupby([text[name] for name in KEY]).transform("any")
    cells.leave_out(missed & has_choice, "a further row of a trial, which `join_rows` would add")
    cells.leave_out(~has_choice, "`asked` is empty, as on a missed trial")
    _refuse_if_none_left(cells, text[~missed])
    return text[~missed]


def _note_files_without_trials(cells: Cells, rows: pd.Index, plan: ColumnPlan) -> None:
    used = set(cells.file_index[rows].tolist())
    unused = [file for index, file in enumerate(cells.files) if index not in used]
    if unused and not (plan.joined and len(unused) >= len(used)):  # trials may span the files
        cells.notes.append(f"No trial came from {listed(unused)}.")


def _carry_lone_values(cells: Cells, text: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """What stands only on each person's first or last trial is about the person."""
    filled = {name: text[name] != "" for name in names}
    people = text["participant"].nunique()
    rare = [name for name in names if max(1, people / 2) < filled[name].sum() <= people]
    if not rare or len(text) < 3 * people:
        return text
    trials = text.groupby("participant")["trial"]
    at_an_end = (text["trial"] == trials.transform("min")) | (
        text["trial"] == trials.transform("max")
    )
    for name in rare:
        values = text.loc[filled[name], ["participant", name]].set_index("participant")[name]
        if values.index.is_unique and at_an_end[filled[name]].all():
            text = text.assign(**{name: text["participant"].map(values).fillna("")})
            cells.notes.append(
                f"{quoted(name)} is filled only on a person's first or last trial, so that value "
                "is taken to hold on all their trials."
            )
    return text


def text_of_trials(
    mapper: Mapper, plan: ColumnPlan, column_map: ColumnMap, doubts: Doubts
) -> tuple[pd.DataFrame, pd.Index]:
    """The trials, whose index still leads back to the files, and all the rows that made them."""
    cells, rules = mapper.cells, {n: rule for n, rule in plan.rules.items() if n not in KEY}
    text, runs = _with_all_rows(mapper, plan, column_map)
    rows = text.index
    if plan.joined:
        text = ordering.join_rows(cells, text, plan, runs)
    fallbacks = {name: stated(r, r.otherwise) for name, r in rules.items() if r.otherwise}
    if "forced" in rules and "forced" not in plan.ordinary:
        text["forced"] = with_empty(rules["forced"], text["forced"])
        text["asked"] = outcomes.shown_on_forced_trials(cells, text.fillna(fallbacks))
    doubts.about_blanks(text.fillna(fallbacks))
    text = text.assign(**{name: with_empty(rule, text[name]) for name, rule in rules.items()})
    text = _without_missed_trials(cells, text.fillna(fallbacks).fillna(""))
    ordering.refuse_repeats(cells, text, plan, runs)
    ordering.doubt_shared_ids(cells, text, plan)
    _note_files_without_trials(cells, text.index, plan)
    others = [name for name in (*plan.kept, *plan.others) if name in text]
    return _carry_lone_values(cells, text, others), rows if plan.joined else text.index
