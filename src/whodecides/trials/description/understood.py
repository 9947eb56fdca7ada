"""What `whodecides check` prints: how the files were understood, as plain text."""

import textwrap
from collections.abc import Iterator, Mapping

import pandas as pd

from whodecides.tables.cells import row_ranges
from whodecides.trials import responses
from whodecides.trials.description.sentences import design_sentence, findings, left_out_sentences
from whodecides.trials.metrics import (
    measure,
    metrics_for,
    unavailable_by_reason,
)
from whodecides.trials.names import counted, listed
from whodecides.trials.reading import Reading

_MOST_RANGES = 50


def _visible(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _item(text: str) -> str:
    return textwrap.fill(
        _visible(text),
        100,
        initial_indent="  ",
        subsequent_indent="      ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def warning_lines(warnings: list[str]) -> list[str]:
    """For a terminal. The lines of a map are neither wrapped nor indented, ready to be copied."""
    lines = ["Warnings"] if warnings else []
    for warning in warnings:
        cause, *settling = warning.split("\n`")
        lines += [_item(cause), ""]
        lines += [*(_visible(line[:-1]) for line in settling), ""] if settling else []
    return lines


def _totals(reading: Reading) -> Iterator[str]:
    table = reading.table
    choices = responses.asking(table)
    people = choices.groupby(table["participant"]).agg(["size", "mean"])
    fewest, most = people["size"].min(), people["size"].max()
    each = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    yield (
        f"Read {counted(len(people), 'participant')} and {counted(len(table), 'trial')} "
        f"({each} each) from {counted(len(reading.files), 'file')}."
    )
    never, always = (people["mean"] == 0).sum(), (people["mean"] == 1).sum()
    design = design_sentence(table)
    if choices.count() and not table["asked"].all():
        free = f" of the {choices.count():,} with a choice" if design else ""
        yield (
            f"Asked on {counted(int(choices.sum()), 'trial')}{free} "
            f"({100 * choices.mean():.1f} %). {never:,} never asked and {always:,} always did."
        )
    if design:
        yield design


def _columns(reading: Reading) -> Iterator[str]:
    for name, source in reading.sources.items():
        column, details = reading.table[name], []
        if 0 < column.count() < len(column):
            details.append(f"known on {counted(column.count(), 'trial')}")
        if isinstance(column.dtype, pd.CategoricalDtype):
            order = "from lowest to highest" if column.cat.ordered else "levels"
            details.append(f"{order}: {listed(column.cat.categories)}")
        yield "; ".join([f"{name:<15} <- {source}", *details])


def _left_out(reading: Reading, all_rows: bool) -> Iterator[str]:
    for (reason, file), numbers in reading.left_out.items():
        ranges = row_ranges(numbers)
        if not all_rows and len(ranges) > _MOST_RANGES:
            ranges = [*ranges[:_MOST_RANGES], f"... ({len(numbers):,} in all; see --all-rows)"]
        yield f"{file}, row{'s' * (len(numbers) > 1)} {', '.join(ranges)}: {reason}"


def _metrics(table: pd.DataFrame) -> Iterator[str]:
    by_reason = unavailable_by_reason(table)
    missing = {name for names in by_reason.values() for name in names}
    yield f"yes: {'; '.join(name for name in metrics_for(table) if name not in missing) or 'none'}"
    for why, names in by_reason.items():
        yield f"no, as {why}: {'; '.join(names)}"


def _responses(table: pd.DataFrame, following: Mapping[str, list[str]]) -> Iterator[str]:
    default = responses.default_response(table)
    for name, why in responses.allowed_responses(table).items():
        models = f", with the models {', '.join(following[name])}" if name in following else ""
        yes = f"{'yes, by default' if name == default else 'yes'}{models}"
        yield f"{name:<15} {f'no: {why}' if why else yes}"


def understood(
    reading: Reading,
    models: Mapping[str, str | None],
    following: Mapping[str, list[str]],
    all_rows: bool = False,
) -> str:
    """`models` says why each cannot be fitted, or None. `following` lists each response's."""
    table, metrics = reading.table, measure(reading.table, {})
    unmeasured = left_out_sentences(metrics)
    parts = {
        "What people did": findings(table, metrics, with_asking=False),
        "Columns": list(_columns(reading)),
        "Assumptions and notes": reading.assumptions,
        "Rows left out": list(_left_out(reading, all_rows)) or ["none"] * (not unmeasured),
        "Trials that a metric leaves out": unmeasured,
        "Metrics": list(_metrics(reading.table)),
        "Responses, for `fit --predict`": list(_responses(table, following)),
        "Models": [f"{name:<15} {f'no: {why}' if why else 'yes'}" for name, why in models.items()],
    }
    lines = [*warning_lines(reading.warnings), *_totals(reading)]
    for title, items in parts.items():
        lines += ["", title, *map(_item, items)] if items else []
    return "\n".join(lines)
