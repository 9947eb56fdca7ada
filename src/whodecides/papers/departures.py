"""Where our studies depart from the printed papers, or fill a gap in them."""

_ADVICE = [
    (
        "Eqs 2, 3 and 7 ask when one's own bound is the higher",
        "Ask when the AI's bound, less the cost, is the higher",
        "The text describes choosing the better arm. With the printed sign nobody starts out "
        "asking, and most people never ask at all",
        "advice.asks_when_higher",
    ),
    (
        "Eq 1 adds a failure of the AI on each trial without advice",
        "Only advice that was seen counts",
        "The text says that the AI's outcome is observed only when it is asked",
        "advice.unasked_trials",
    ),
    (
        "Difficulty is k / (ω + ε), where the percept ω has a sign",
        "k / (|ω| + ε)",
        "With the sign, faint leftward motion would feel easiest of all",
        "advice.difficulty_from",
    ),
    (
        "A normal prior on the ability θ, without values",
        "Mean 0.617 and SD 0.661",
        "These are the moments of the logit of Beta(7, 4), the other models' prior",
        "advice.ability_mean",
    ),
    (
        "Hamiltonian Monte Carlo for θ",
        "Quadrature on a grid",
        "In one dimension it gives the same posterior, faster and without sampling error",
        "advice.ability_method",
    ),
    (
        "`difficulty` replays the real participants' coherences and outcomes",
        "Simulated sessions, the same for every model",
        "Those data are not public. A trial table of your own can be replayed",
        "advice.replay",
    ),
    (
        "The AI's accuracy falls with coherence, and is 81 % overall",
        "It rises with coherence, as Φ(|C| / 0.1455)",
        "We take the paper to mean difficulty. It gives no curve, so ours is set to average 81 %",
        "advice.adviser.with_coherence",
    ),
    (
        "No model of what people do with advice",
        "The final answer follows it",
        "Nothing simpler exists, and asking does not depend on it",
        "advice.advice_use",
    ),
    (
        "A perceptual noise of 0.2, beside real people who are 69 % right",
        "0.2, which makes simulated people 75 % right",
        "It is the value that the paper simulates. 0.2895 would match the people",
        "advice.perceptual_noise",
    ),
    (
        "The dots are shown for 500 ms; no more is said of them",
        "500 dots at 60 frames a second, in a square that wraps",
        "A display needs these. The simulated person sees only the coherence",
        "advice.kinematogram.dots",
    ),
    (
        "Figure 3a shows every real participant's trials",
        "Each one's total",
        "We include only summaries of those people",
        "advice.empirical",
    ),
]


_DELEGATION = [
    (
        "Walls are placed at random on 60 % of the cells",
        "Cells are walled in random order, unless that cuts the start from the goal",
        "Independent walls almost never leave a path at that share",
        "delegation.grid.walls",
    ),
    (
        "2 to 14 error cells of each kind are 12.5 to 87.5 % of the open cells",
        "The counts hold, which is 10 to 70 %",
        "Those shares imply 48 open cells, and 60 % walls leave 60",
        "delegation.levels",
    ),
    (
        "An error takes the agent off an optimal path",
        "It is any move that gets no nearer the goal, bumping into a wall included",
        "The paper does not say which moves count",
        "delegation.errors_bump",
    ),
    (
        "Eq 4 gives −100 “otherwise”",
        "−100 for the step on which time runs out",
        "No other case is left",
        "delegation.game.q_rewards.timeout",
    ),
    (
        "No default utility for IBL",
        "Each action starts with one instance of 100, at time 0",
        "An untried action needs a value, and one above any outcome makes the agent explore",
        "delegation.ibl.default_utility",
    ),
    (
        "Navigators are trained, then managed",
        "Each is frozen into move probabilities: greedy for Q, and IBL's noisy choice at its final "
        "clock",
        "The best possible manager can then be solved exactly",
        "delegation.navigator.draws",
    ),
    (
        "Error cells are added after each training and testing phase",
        "Every level gets a new manager",
        "The paper does not say whether a manager carries on",
        "delegation.manager.carried",
    ),
    (
        "No number of test games",
        "1,000 for the IBL manager, and exact expectations for the other controllers",
        "Exact values have no sampling error",
        "delegation.manager.test_games",
    ),
    (
        "Little preference in joint cells at error rates (1, 0)",
        "We read that as E-2",
        "Only there does neither agent err, and the paper expects a strong preference in E-J",
        "",
    ),
]
DEPARTURES = {"Advice": _ADVICE, "Delegation": _DELEGATION}
"""By study: what the paper prints, what we do, why, and the setting."""
