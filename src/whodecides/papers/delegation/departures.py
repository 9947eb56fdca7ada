"""Where the delegation study departs from the printed paper, or fills a gap in it."""

DEPARTURES: list[tuple[str, str, str, str]] = [
    # what the paper prints, what we do, why, and the setting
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
