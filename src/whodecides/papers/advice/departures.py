"""Where the advice study departs from the printed paper."""

DEPARTURES: list[tuple[str, str, str, str]] = [
    # what the paper prints, what we do, why, and the setting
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
