import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from whodecides._support.errors import InputError
from whodecides.delegation import (
    Costs,
    Grid,
    Team,
    add_error_cells,
    exact_lengths,
    generate_grid,
    train_ibl_navigator,
    train_q_navigator,
)
from whodecides.delegation.evaluation import coin_tossing
from whodecides.delegation.settings import GridSettings
from whodecides.learning import play, solve


@pytest.mark.parametrize(
    ("text", "rates", "expected"),
    [
        ("S1.2JG", (0.25, 0.25), (5.888889, 5.938272, 5.846561, 5.444444)),
        ("S1.2JG", (1, 0), (150, 5, 7.666667, 5)),
        ("S.1.# #J#2. ..2.G", (0.25, 0.75), (6.444444, 11.666667, 7.549333, 6.210526)),
    ],
)
def test_exact_reference_lengths(text, rates, expected):
    lengths = exact_lengths(Grid.from_text(text), error_rates=rates)
    assert list(lengths) == ["solo_1", "solo_2", "random", "optimal"]
    assert list(lengths.values()) == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([0.4, 0.6, 0.7]))
def test_grids_have_exactly_their_walls_and_a_path(seed, walls):
    layout = generate_grid(GridSettings(walls=walls), seed).layout
    regions, _ = ndimage.label(layout != "#")
    assert (layout == "#").sum() == round(150 * walls)
    assert (layout[1, 1], layout[8, 13]) == ("S", "G")
    assert regions[1, 1] == regions[8, 13]


def test_each_level_holds_the_one_before():
    grid = generate_grid(seed=1)
    lower, higher = (add_error_cells(grid, level, seed=1).signs for level in (5, 6))
    assert [(higher == sign).sum() for sign in "12JSG"] == [6, 6, 6, 1, 1]
    assert np.array_equal(higher[lower != "."], lower[lower != "."])


def walk(grid, rates, rng):
    """A game under the random manager, move by move, from the rules alone."""
    row, column = grid.cells[grid.start]
    distance = dict(zip(map(tuple, grid.cells), grid.distances, strict=True))
    for step in range(1, 151):
        agent, here = rng.integers(len(rates)), (row, column)
        around = [(row + 1, column), (row - 1, column), (row, column + 1), (row, column - 1)]
        reached = [cell if cell in distance else here for cell in around]
        errs = grid.layout[here] in ("J", str(agent + 1)) and rng.random() < rates[agent]
        allowed = [cell for cell in reached if (distance[cell] < distance[here]) != errs]
        row, column = allowed[rng.integers(len(allowed))]
        if grid.layout[row, column] == "G":
            return step
    return 150


def test_simulated_lengths_agree_with_the_exact_solver():
    rates, rng = (0.25, 0.75, 0.5), np.random.default_rng(1)
    grid = add_error_cells(generate_grid(seed=2), 12, agents=3)
    task = Team(grid, rates).outcome_task()
    by_rules = [walk(grid, rates, rng) for _ in range(600)]
    for lengths in (by_rules, play(task, coin_tossing(task), 20_000).lengths):
        error = 4 * np.std(lengths) / np.sqrt(len(lengths))
        assert np.mean(lengths) == pytest.approx(exact_lengths(grid, rates)["random"], abs=error)


def test_errors_that_never_bump():
    # From the error cell, E = 1 + (1 + E) / 2 = 3, after one step to get there.
    assert exact_lengths(Grid.from_text("S1G"), [0.5], errors_bump=False)[
        "solo_1"
    ] == pytest.approx(4)


def test_outcomes_are_equation_3():
    task = Team(Grid.from_text("S1.G"), [0.97]).outcome_task()
    games = play(task, coin_tossing(task), 500)
    assert 0 < games.ended.sum() < 500
    assert np.array_equal(games.rewards, np.where(games.ended, 100, -100) - games.lengths)


@pytest.mark.parametrize(
    ("costs", "total", "handovers"),
    [
        (Costs(handover=0.5), 3.5, 1),
        (Costs(handover=0.5, steps=(0, 0.25)), 3 + 0.5 + 0.25, 1),
        (Costs(handover=0.5, steps=(0, 2)), 3 + 4 / 3, 0),
        (Costs(handover=100), 3 + 4 / 3, 0),
    ],
)
def test_costs_by_hand(costs, total, handovers):
    # Agent 1 must start. It then fails once on average in its error cell, at 4/3 steps a failure.
    team = Team(Grid.from_text("S21G"), (0.5, 1), costs=costs)
    best = solve(team.cost_task()).expectation
    assert -best.reward == pytest.approx(total)
    assert (best.visits * team.handovers).sum() == pytest.approx(handovers, abs=1e-9)


def test_navigators_learn_a_small_map():
    grid = Grid.from_text("S.1.# #J#2. ..2.G")
    agents = [train_q_navigator(grid, 30_000), train_ibl_navigator(grid, 3000, seed=1)]
    lengths = exact_lengths(grid, (0, 0), agents)
    assert lengths["solo_1"] == pytest.approx(6)
    assert lengths["solo_2"] < 7 < agents[1].lengths[:10].mean()


@pytest.mark.parametrize(
    ("rates", "message"),
    [((0.5,), "give 2 error rates"), ((0.5, 1.5), "from 0 to 1"), ((0,) * 10, "1 to 9")],
)
def test_bad_teams_are_refused(rates, message):
    with pytest.raises(InputError, match=message):
        Team(Grid.from_text("S12G"), rates)
