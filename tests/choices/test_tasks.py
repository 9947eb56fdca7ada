"""Real tasks from the raw file: offers, blocks, other payoffs, and what agents are paid."""

import numpy as np
import pandas as pd
import pyibl
import pytest

from whodecides import InputError
from whodecides.choices.page import offers_table
from whodecides.learning import simulate_choices
from whodecides.learning.tracing.scores import trial_table

EXACT = {"decay": 0.7, "noise": 0, "temperature": 0.5, "lapse": 0, "default_utility": 2}


def even(options):
    return dict.fromkeys(options, 0.5)


def offers(analysis):
    return offers_table(analysis.task).set_index("offer")["people"].to_dict()


def values(analysis):
    return trial_table(analysis.task.traced)["blended_value"].to_numpy()


@pytest.mark.parametrize(
    ("people", "offer", "expected"),
    [
        (4, lambda p, t: "AB" if p < 2 else "CD", {"A, B": 2, "C, D": 2}),
        (4, lambda p, t: "AB" if p < 2 else "AC", {"A, B": 2, "A, C": 2}),
        (4, lambda p, t: "AB" if t <= 20 else "CD", {"A, B": 4, "C, D": 4}),
        (4, lambda p, t: "ABC" if p else "A", {"A, B, C": 4}),
        (6, lambda p, t: ["A", "AB", "AB", "CD", "CD", "D"][p], {"A, B": 3, "C, D": 3}),
        (2, lambda p, t: "AB"[p], {"A, B": 2}),
        (150, lambda p, t: [f"x{p}", f"y{p}"], {f"x{p}, y{p}": 1 for p in range(150)}),
    ],
)
def test_offers_are_worked_out_from_the_choices(read, bandit, people, offer, expected):
    assert offers(read(bandit(people, 40, lambda p, t: even(offer(p, t))))) == expected


def test_a_group_or_a_problem_explains_a_smaller_offer(read, bandit):
    table = bandit(12, 30, lambda p, t: even("ABC" if p % 2 else "AB"))
    assert offers(read(table)) == {"A, B, C": 12}
    table["arm"] = table["participant"].str[1:].astype(int) % 2
    assert offers(read(table)) == {"A, B, C": 6, "A, B": 6}
    pairs = ["AB", "BC", "AC"]
    table = bandit(8, 60, lambda p, t: even(pairs[t % 3])).assign(problem=lambda t: t["trial"] % 3)
    assert offers(read(table)) == {"A, B": 8, "B, C": 8, "A, C": 8}


def test_offers_in_columns_however_they_are_written(read, bandit):
    pairs = ["AB", "CA", "BD", "DC", "BC"]
    table = bandit(3, 40, lambda p, t: even(pairs[t % 5]))
    pair = pd.Series(np.array(pairs)[table["trial"] % 5])
    sides = table.assign(left_card=pair.str[0], right_card=pair.str[1])
    side = np.where(table["choice"] == pair.str[0], "left", "right")
    named = {"columns": "offer=left_card+right_card"}
    numbers = pair.map(lambda text: text.translate(str.maketrans("ABCD", "1234")))
    selection = pd.DataFrame({"subjID": table["participant"], "type": numbers})
    selection = selection.assign(choice=(side == "left") * 1, reward=table["outcome"])
    expected = read(sides, **named, **EXACT)
    assert len(offers(expected)) == 5
    for found in (
        read(sides, **EXACT),
        read(sides.assign(choice=side), **named, **EXACT),
        read(sides.assign(choice=np.where(side == "left", 1, 2)), **named, **EXACT),
        read(table.assign(shown=pair), **EXACT),
        read(table.assign(shown=pair.str.join(" | ")), **EXACT),
        read(selection, **EXACT),
    ):
        assert values(found) == pytest.approx(values(expected))
    with pytest.raises(InputError, match=r"row .*is not on offer"):
        read(sides.assign(left_card="D"), **named)


def test_hbayesdm_names_and_an_outcome_that_is_a_sum(read, bandit):
    table = bandit(2, 30, lambda p, t: even("1234"))
    gain, loss = 50 * table["outcome"] + 50, 250 * (table["trial"] % 7 == 0)
    expected = values(read(table.assign(outcome=gain - loss), **EXACT))
    theirs = table[["trial", "choice"]].assign(subjID=table["participant"], gain=gain)
    assert values(read(theirs.assign(loss=-loss), **EXACT)) == pytest.approx(expected)
    assert values(read(theirs.assign(loss=loss), **EXACT)) == pytest.approx(expected)
    found = read(theirs.assign(fee=loss), columns="outcome=gain-fee", **EXACT)
    assert values(found) == pytest.approx(expected)
    with pytest.raises(InputError, match="would make a loss a gain"):
        read(theirs.assign(loss=loss), columns="outcome=gain+loss")


def test_blocks_start_afresh_or_carry_over(read, bandit):
    whole = bandit(3, 60, lambda p, t: even("AB"))
    block, trial = np.divmod(whole["trial"] - 1, 20)
    restarting = whole.assign(block=block + 9, trial=trial + 1).sample(frac=1, random_state=1)
    apart = whole.assign(participant=whole["participant"] + block.astype(str))
    afresh, carried = (values(read(table, **EXACT)) for table in (apart, whole))
    assert values(read(restarting, **EXACT)) == pytest.approx(afresh)
    assert values(read(restarting, memory="carries", **EXACT)) == pytest.approx(carried)
    assert values(read(whole.assign(block=block), **EXACT)) == pytest.approx(carried)
    assert values(read(whole.assign(block=block), memory="afresh", **EXACT)) == pytest.approx(
        afresh
    )
    with pytest.raises(InputError, match="--columns block=NAME"):
        read(restarting.drop(columns="block"))


def test_people_who_remember_across_blocks_are_noticed(read, bandit):
    whole = bandit(20, 60, lambda p, t: {"A": 1, "B": 0})
    block, trial = np.divmod(whole["trial"] - 1, 15)
    [said] = read(whole.assign(block=block, trial=trial)).study.choices
    assert said.startswith("Memory carries over")


@pytest.mark.parametrize("delay", [0, 3, "late"])
def test_forgone_and_late_payoffs_are_learned_as_by_pyibl(read, bandit, delay):
    table = bandit(1, 40, lambda p, t: even("AB"))
    table = table.assign(forgone=table["trial"] % 3, late=table["trial"] * 7 % 4)
    table["forgone"] = table["forgone"].mask(table["trial"] % 5 == 0)
    agent, expected = pyibl.Agent(noise=0, temperature=0.5, decay=0.7, default_utility=2), []
    due = table["trial"] + (table[delay] if delay == "late" else delay)
    for now in table["trial"]:
        agent.populate(["A", "B"], 2) if now == 1 else None
        agent.advance(target=now)
        agent._last_learn_time = now - 1  # it would otherwise tick again
        details = agent.choose(["A", "B"], details=True)[1]
        expected += [each["blended_value"] for each in sorted(details, key=lambda d: d["choice"])]
        agent._pending_decision = None
        for row in table[due == now].itertuples():
            agent.populate([row.choice], row.outcome, when=now)
            if not np.isnan(row.forgone):
                agent.populate(["AB".replace(row.choice, "")], row.forgone, when=now)
    assert values(read(table, delay=delay, **EXACT)) == pytest.approx(expected)


def test_an_options_own_attribute_matches_in_part_as_in_pyibl(read, bandit):
    table = bandit(1, 30, lambda p, t: even(["left", "right"]))
    table = table.assign(price_left=table["trial"] % 5, price_right=5 + table["trial"] % 4)
    agent = pyibl.Agent(["price"], noise=0, temperature=0.5, decay=0.7, mismatch_penalty=3)
    agent.similarity("price", pyibl.bounded_linear_similarity(0, 8))
    agent.populate([[table["price_left"][0]]], 2)
    expected = []
    for row in table.itertuples():
        prices = {"left": row.price_left, "right": row.price_right}
        details = agent.choose([[price] for price in prices.values()], details=True)[1]
        expected += [each["blended_value"] for each in sorted(details, key=lambda d: d["choice"])]
        agent.respond(row.outcome, [prices[row.choice]])
    found = read(table, similarity="price=linear", mismatch_penalty=3, **EXACT)
    assert values(found) == pytest.approx(expected)


def test_a_column_that_describes_the_chosen_option_does_not_give_it_away(read, bandit):
    table = bandit(2, 30, lambda p, t: even("ABC"))
    size = {"A": 1, "B": 2, "C": 5}
    how = {"similarity": "size=linear", "mismatch_penalty": 2, **EXACT}
    wide = read(table.assign(**{f"size_{k}": v for k, v in size.items()}), **how)
    assert values(read(table.assign(size=table["choice"].map(size)), **how)) == pytest.approx(
        values(wide)
    )


def paid_for_a(table, keys):
    played = simulate_choices(table, default_utility=1.1, lapse=1)
    return played[played["choice"] == "A"].groupby(keys(played))["outcome"].mean().to_numpy()


def test_agents_meet_the_payoffs_of_their_time_and_their_person(bandit):
    def arms(good):
        return {"A": 0.9, "B": 0.1} if good else {"A": 0.1, "B": 0.9}

    reversing = bandit(12, 90, lambda p, t: arms(not 30 < t <= 60))
    assert paid_for_a(reversing, lambda t: (t["trial"] - 1) // 30) == pytest.approx(
        [0.9, 0.1, 0.9], abs=0.12
    )
    balanced = bandit(12, 90, lambda p, t: arms(p < 6))
    assert paid_for_a(balanced, lambda t: t["participant"] < "p06") == pytest.approx(
        [0.1, 0.9], abs=0.08
    )


def test_steady_payoffs_are_pooled_over_everyone(read, bandit):
    for seed in range(5):
        pools = read(bandit(12, 60, lambda p, t: {"A": 0.7, "B": 0.4}, seed)).task.pools
        assert (pools.by, pools.reach, pools.why_not) == ([], None, None)


def test_payoffs_that_drift_for_each_person_are_simulated_only_if_the_file_has_them(read):
    rng, (person, trial) = np.random.default_rng(1), np.indices((6, 120)).reshape(2, -1)
    worth = rng.normal(0, 1, (6, 120, 4)).cumsum(axis=1).reshape(-1, 4).round(2)
    choice = (trial // 15 + person) % 4
    table = pd.DataFrame(
        {"participant": person, "trial": trial, "choice": np.array([*"abcd"])[choice]}
    )
    table["outcome"] = worth[np.arange(len(table)), choice]
    assert "no outcome like theirs" in read(table).task.pools.why_not
    with pytest.raises(InputError, match="cannot be simulated"):
        simulate_choices(table, default_utility=9)
    table[["pay_a", "pay_b", "pay_c", "pay_d"]] = worth
    task = read(table, columns="unseen=pay_d+pay_a+pay_b+pay_c").task
    rows = np.arange(len(table))
    assert task.paid(rows, 0 * rows + 2, rng.random(len(rows))) == pytest.approx(worth[:, 2])
