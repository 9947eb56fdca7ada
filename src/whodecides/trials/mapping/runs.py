"""One id with several runs, as when someone starts the task again."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodecides.errors import InputError
from whodecides.tables.cells import Cells
from whodecides.tables.ids import damaged_ids, id_doubt
from whodecides.tables.spelling import to_numbers
from whodecides.trials.mapping.column_map import as_yaml
from whodecides.trials.names import counted, listed, quoted

_COUNTER = re.compile(r"trial(index|n|no|nr|num|number|id)?|.*thisn|round|.*roundnumber")


def _restarts(counter: pd.Series, participant: pd.Series, file: pd.Series) -> pd.Series:
    """The run of each row, where a counter only ever rises or goes back to its start."""
    person = counter.groupby(participant)
    before, lowest = person.shift(), person.transform("min")
    new_file = file != file.groupby(participant).shift()
    start = before.isna() | ((counter == lowest) & ((before > lowest) | new_file))
    shuffled = (~start & (counter < before)).groupby(participant).transform("any")
    run = start.groupby(participant).cumsum().mask(shuffled, 1)
    # Rows in no order can still show two runs, by holding the same numbers in two files.
    places = pd.concat([participant, counter, file], axis=1, keys=["who", "step", "file"])
    twice = places.drop_duplicates().duplicated(["who", "step"])
    by_file = shuffled & participant.isin(participant[twice.index[twice]])
    return run.mask(by_file, new_file.groupby(participant).cumsum())


@dataclass(frozen=True)
class Runs:
    cells: Cells
    ids: pd.Series
    number: pd.Series
    """The run of each row, from 1 for each participant, in the order of the files and rows."""

    @classmethod
    def find(cls, cells: Cells, ids: pd.Series, place: pd.Series, counts: bool) -> "Runs":
        """`place` orders each person's rows. It `counts` if it would start again with a run."""
        person = pd.Series(pd.factorize(ids)[0], index=ids.index)
        file = pd.Series(cells.file_index[ids.index], index=ids.index)
        if counts:
            repeats = pd.concat([person, place], axis=1).duplicated().any()
            return cls(cells, ids, _restarts(place, person, file) if repeats else person * 0 + 1)
        for key in filter(_COUNTER.fullmatch, cells.headers):
            if (counter := to_numbers(cells.text[key].loc[ids.index])).notna().mean() > 0.5:
                counter = counter.groupby([person, file]).ffill().fillna(counter.min())
                return cls(cells, ids, _restarts(counter, person, file))
        return cls(cells, ids, (file != file.groupby(person).shift()).groupby(person).cumsum())

    def _surplus(self) -> tuple[list[str], int]:
        """Who has more runs than is usual, and how many are. Blocks restart for everybody."""
        counts = self.number.groupby(self.ids).max()
        usual = int(counts.mode().min())
        if len(counts) == 1 and len(set(self.cells.file_index[self.ids.index])) > 1:
            usual = 1
        return counts.index[counts > usual].tolist(), usual

    def _story(self, people: list[str], usual: int) -> tuple[str, str]:
        """What was found, and the line of a map that chooses."""
        rows = self.number[self.ids == people[0]]
        parts = [
            f"{counted(len(part), 'row')} from {self.cells.place(int(part.index[0]))}"
            for _, part in list(rows.groupby(rows))[:4]
        ]
        count = int(rows.max())
        found = f"{quoted(people[0])} has {'two' if count == 2 else count} runs"
        found += f", where most have {usual}" if usual > 1 else ""
        found += f": {'; '.join(parts)}."
        found += f" There are more for {listed(people[1:], 5)}." if people[1:] else ""
        if usual == 1:
            return f"{found} To keep each person's longest run", "runs: longest"
        counts = self.number.groupby(self.ids).max()
        last = {who: list(range(counts[who] - usual + 1, counts[who] + 1)) for who in people[:20]}
        return f"{found} To keep the last {usual}", f"runs: {as_yaml(last)}"

    def explain(self, participant: str) -> str | None:
        """Why a trial of theirs occurs twice, if a damaged id or a second run is the cause."""
        if participant in (damaged := damaged_ids(self.ids)):
            return id_doubt([participant, *(name for name in damaged if name != participant)])
        people, usual = self._surplus()
        if participant not in people:
            return None
        story, line = self._story([participant, *(p for p in people if p != participant)], usual)
        return f"{story}, write `{line}` in a column map. {_OTHER_CHOICES}"

    def warn(self) -> None:
        people, usual = self._surplus()
        if people and not set(people) <= set(damaged_ids(self.ids)):
            story, line = self._story(people, usual)
            found, remedy = story.rsplit(" To keep", 1)
            self.cells.warn(
                f"{found} They were read as one session. {_OTHER_CHOICES} To keep{remedy}:", line
            )

    def chosen(self, choice: str | dict[str, list[str]]) -> pd.Series:
        """Whether each row is of a run that the map keeps."""
        if isinstance(choice, str):
            return self._by_word(choice)
        keep = pd.Series(True, index=self.ids.index)
        rows_of = self.ids.groupby(self.ids).groups
        for who, wanted in choice.items():
            count = int(self.number[rows_of[who]].max()) if who in rows_of else 0
            if not count or (wanted[0].isdigit() and max(map(int, wanted)) > count):
                raise InputError(
                    f"{self.cells.files[0]}: {quoted(who)} has {counted(count, 'run')}. "
                    "Correct `runs` in the column map."
                )
            rows = rows_of[who]
            if wanted[0].isdigit():
                keep[rows] = self.number[rows].isin(list(map(int, wanted)))
            else:
                keep[rows] = Runs(self.cells, self.ids[rows], self.number[rows]).chosen(wanted[0])
        return keep

    def _by_word(self, word: str) -> pd.Series:
        if word == "all":
            return self.number > 0
        sizes = self.number.groupby([self.ids, self.number]).transform("size")
        merit = {"first": -self.number, "last": self.number}.get(word, sizes - self.number / 1e9)
        return pd.Series(np.equal(merit, merit.groupby(self.ids).transform("max")))


_OTHER_CHOICES = "`runs` can also be `first`, `last`, or `all` for one after another."
