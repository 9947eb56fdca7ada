# The papers' settings. Edit them here; a key that you delete takes this default.

# The format of this file.
version: 1

# The source of all randomness.
seed: 1

# What runs IBL in the delegation study. PyIBL is the reference, for small runs with
# `delegation.ibl.k: null`.
engine: fast

# Asking an AI for advice (Kumar et al. 2021).
advice:
  # Simulated people for each model.
  participants: 40
  # Trials for each person.
  trials: 240
  # Coherence is uniform between minus and plus this.
  max_coherence: 0.3
  # SD of the percept around the coherence. 0.2895 gives the real people's 69 % right.
  perceptual_noise: 0.2
  # The size of percept at which confidence turns from low to medium.
  medium_confidence: 0.06
  # The size of percept at which it turns high.
  high_confidence: 0.16
  # α of the Beta prior on one's own accuracy.
  own_prior_right: 7.0
  # β of that prior.
  own_prior_wrong: 4.0
  # γ of the Beta prior on the AI's accuracy.
  ai_prior_right: 0.1
  # δ of that prior.
  ai_prior_wrong: 0.1
  # λ. An upper confidence bound is the 1 − λ quantile of a belief.
  tail: 0.1
  # c, the cost of asking, where a right answer is worth 1. Below zero it is a liking.
  cost: 0.1
  # τ of `softmax` and `difficulty`.
  temperature: 0.01
  # The share of trials on which a simulated person tosses a coin over asking.
  lapse: 0.0
  # k in the felt difficulty d = k / (|percept| + ε).
  difficulty_scale: 0.02
  # ε in that formula.
  difficulty_offset: 0.001
  # Mean of the normal prior on the Rasch ability θ. The default is the logit of Beta(7, 4).
  ability_mean: 0.617
  # SD of that prior.
  ability_sd: 0.661
  # How θ's posterior is found. PyMC's NUTS is slow: see docs/advice.md.
  ability_method: quadrature
  # Points of the quadrature.
  ability_grid: 401
  # Draws of NUTS for each trial's posterior.
  ability_draws: 1000
  # Whose higher bound leads to asking: `ai` as in the prose, `self` as Eqs 2, 3 and 7 print.
  asks_when_higher: ai
  # What a trial without advice says about the AI. Eq 1 as printed counts it as a failure.
  unasked_trials: ignored
  # Whether felt difficulty takes the percept's size, or its signed value as printed.
  difficulty_from: magnitude
  # Always follow advice that disagrees, or weigh it by the next three settings, which `whodecides
  # fit` estimates.
  advice_use: follow
  # Log-odds of switching to the advice, at middling confidence and an even belief in the AI.
  use_bias: 1.0
  # Change in those log-odds from middling to the highest confidence.
  use_confidence: -1.0
  # Change in them from an even belief to a belief that the AI is always right.
  use_belief: 1.0
  # A trial table of real people, drawn in place of the published summaries.
  empirical: null
  # Give the models the coherences and outcomes of `empirical`, in place of simulated ones.
  replay: false

  # The AI that gives advice.
  adviser:
    # The AI is right with probability Φ(|coherence| / scale). The default gives 81 % overall.
    scale: 0.1455
    # An overall accuracy to reach, in place of `scale`.
    accuracy: null
    # How accuracy changes as the motion gets clearer. The paper prints that it falls.
    with_coherence: rises
    # Whether the AI opens or closes the session with a run of poor advice.
    bad_spell: never
    # The length of that run.
    bad_spell_trials: 10
    # The AI's accuracy during it.
    bad_spell_accuracy: 0.5

  # The moving dots. The paper gives only the duration.
  kinematogram:
    # Dots in the square field.
    dots: 500
    # How long they are shown.
    duration_ms: 500.0
    # Frames a second.
    frame_rate: 60.0
    # Widths of the field that a dot covers in a second.
    speed: 0.6

# Delegating between error-prone agents (Fuchs et al. 2022).
delegation:
  # How many random grids.
  grids: 25
  # Agents 1, 2, …: each is `q`, `ibl` or `shortest` (any shortest-path move).
  team: [q, ibl]
  # Each gives every agent's chance of an error in its own and in joint error cells.
  scenarios: [[0.25, 0.25], [0.25, 0.75], [1.0, 0.0]]
  # Error cells of each kind. There is a kind for each agent, and a joint one.
  levels: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]
  # Whether an error can be a move into a wall.
  errors_bump: true

  # The random grids.
  grid:
    # Inside the boundary.
    rows: 10
    # Inside the boundary.
    columns: 15
    # The share of cells that are walls.
    walls: 0.6
    # Row and column, from 0.
    start: [1, 1]
    # Row and column, from 0.
    goal: [8, 13]

  # The rules of a game.
  game:
    # A game that has not reached the goal ends here.
    max_steps: 150
    # An IBL agent's outcome is this less the game's length (equation 3) ...
    success: 100.0
    # ... or this less the length, if time ran out.
    failure: -100.0
    # What a Q navigator earns for a step (equation 4).
    q_rewards:
      # It reaches the goal.
      goal: 100.0
      # It moves to any other open cell.
      step: -1.0
      # It hits a wall or the boundary.
      bump: -10.0
      # Time runs out on it.
      timeout: -100.0

  # Navigators train without errors, and are then frozen.
  navigator:
    # Training games.
    games: 150000
    # Noisy choices in each cell, from which an IBL navigator's frozen policy is estimated.
    draws: 10000

  # The IBL manager.
  manager:
    # Training games at each level and scenario.
    games: 20000
    # Games with learning off.
    test_games: 1000
    # Keep one manager from level to level, in place of a new one at each.
    carried: false

  # Instance-based learning.
  ibl:
    # d: a use of age t adds t^-d to its instance's strength.
    decay: 0.5
    # σ: the scale of the logistic noise on each activation.
    noise: 0.25
    # τ of blending. Null means σ√2.
    temperature: null
    # The newest k uses count exactly, the rest by Petrov's approximation. Null keeps every use.
    k: 5
    # The outcome of the one instance that each action has at time 0.
    default_utility: 100.0
    # What a step is stored with: the game's total reward, that total times `discount` for each step
    # that followed, or at once with its own reward.
    feedback: equal
    # Used by `feedback: discounted` alone.
    discount: 0.9

  # Q-learning.
  q:
    # The learning rate in the first game.
    alpha: 0.9999
    # Multiplies the learning rate after each game.
    alpha_decay: 0.9999
    # The chance of a random action in the first game.
    epsilon: 0.9999
    # Multiplies that chance after each game.
    epsilon_decay: 0.9999
    # The discount on the next state's value.
    gamma: 0.9

# The target `advice_optimal`. The trials, cost and priors that it compares are `advice`'s.
advice_optimal:
  # The costs of asking in the map of aversion.
  costs: [0.0, 0.05, 0.1, 0.15, 0.2, 0.3]
  # The AI's true accuracies in the map.
  ai_accuracies: [0.5, 0.6, 0.7, 0.75, 0.81, 0.85, 0.9, 0.95, 0.99]
  # The Beta priors on the AI in the map: the paper's, a flat one and a hopeful one.
  ai_priors: [[0.1, 0.1], [1.0, 1.0], [4.0, 1.0]]
  # The person's true accuracy in the map. By default, that of the simulated observer.
  own_accuracy: null

# The target `advice_population`.
advice_population:
  # The parameters in which people differ. `uncertainty` is the prior SD of the population's mean
  # and `spread` the prior mean of its SD, both on a log scale for a positive parameter.
  traits: [{name: cost, centre: null, uncertainty: 0.15, spread: 0.15}, {name: temperature, centre: null, uncertainty: 1.0, spread: 0.7}, {name: perceptual_noise, centre: null, uncertainty: 0.3, spread: 0.3}, {name: difficulty_scale, centre: null, uncertainty: 0.8, spread: 0.6}, {name: medium_confidence, centre: null, uncertainty: 0.5, spread: 0.4}, {name: high_confidence, centre: null, uncertainty: 0.5, spread: 0.4}]
  # People simulated for the pilot fit and again for the final one, which draw their groups from
  # them. More traits need more.
  bank: 60000
  # Particles in each chain of sequential Monte Carlo.
  draws: 500
  # Independent chains, one job each.
  chains: 2
  # Simulated groups of 40 behind each predictive interval.
  groups: 1000

# The target `advice_sensitivity`.
advice_sensitivity:
  # Runs of each reading. They take `seed` and the numbers after it.
  seeds: 100
  # The readings of the paper to compare. docs/advice-questions.md describes them.
  readings: [ours, printed_sign, printed_failures, printed_difficulty, all_printed, ai_falls, ai_flat, standard_ability, weighed_advice, noisier_people]
  # Bootstrap resamples behind each claim's interval.
  resamples: 1000

# The target `advice_advisers`. The people and the paper's adviser are `advice`'s.
advice_advisers:
  # How the simulated people decide to ask.
  model: difficulty
  # One motion-energy adviser for each SD of noise in its camera. A dot has brightness 1.
  pixel_noise: [1.0, 2.0, 3.0]
  # One adviser for each file of items and a model's answers. See docs/advice-questions.md.
  tables: []
  # Whether each person meets a table's items in a random order, or all in the file's.
  shuffle: true

# Fitting the asking models to data. A fit takes the priors of people's beliefs, and the observer,
# from `advice`.
fit:
  # What the target `fits` builds, into results/fits/NAME/. Each name has `data` and may have
  # `columns`, `models`, `by` and `forecast`, as in `{pilot: {data: pilot.csv, by: group}}`.
  datasets: {}
  # One data set in place of those, whose results go straight into the working folder. `whodecides
  # fit` sets this.
  here: null
  # Values of the unseen percept that `difficulty` averages over on each trial.
  percept_nodes: 16
  # The share of each person's trials that the forecast check fits. It scores the rest.
  forecast_share: 0.75
  # Free-running simulations of the study in each model's predictive check.
  predictive_runs: 200

  # NUTS, by nutpie.
  sampler:
    # `pymc` compiles the PyMC model, which takes up to a minute, and runs chains side by side.
    # `fast` samples the same density on one core, with nothing to compile.
    engine: pymc
    # Independent chains.
    chains: 4
    # Warm-up draws in each chain, which are dropped.
    tune: 500
    # Kept draws in each chain.
    draws: 1000
    # Closer to 1, steps are smaller: slower, with fewer divergences. Someone who quits early puts a
    # cliff in the likelihood of their cost, so the default is high.
    target_accept: 0.98
    # If the sampling fails its checks, run once more with chains so many times as long, thinned to
    # `draws`. 0 for never.
    second_try: 4

# The target `recovery`, at `advice.participants` and `advice.trials`.
recovery:
  # Each simulates studies, and each is fitted to them all. A .py file adds your own.
  models: [softmax, difficulty, constant, confidence, stay, delta, ibl]
  # Simulated studies for each model.
  studies: 5

  # The simulated people. Cost, temperature and lapse rate are those of `advice`.
  people:
    # Other typical values by parameter, such as `{learning_rate: 0.3}`.
    typical: {}
    # The SD of cost between people.
    cost_sd: 0.06
    # The SD of every other parameter, as a share of the SD that a fit's prior expects.
    spread: 0.75

  # NUTS with short chains, for the many fits to simulated people.
  sampler:
    # As in `fit.sampler`.
    engine: fast
    # Independent chains.
    chains: 2
    # Warm-up draws in each chain, which are dropped.
    tune: 150
    # Kept draws in each chain.
    draws: 250
    # As in `fit.sampler`.
    target_accept: 0.8
    # As in `fit.sampler`.
    second_try: 0

# The target `power`, and `whodecides power`: studies that compare two conditions.
power:
  # What differs in the second condition. `early_errors` moves the AI's bad spell, which
  # `advice.adviser` describes, from the end of the session to its start.
  effect: cost
  # The change in cost, or in the AI's accuracy.
  size: 0.04
  # `within` gives each person a session in each condition, and beliefs start afresh in each.
  design: between
  # Within people: the correlation of a person's parameters between their two sessions.
  stability: 0.8
  # A two-sided t-test on each person's estimated cost, ask rate or final accuracy. `nuts` runs `fit
  # --by` on every study, which is slow. `auto` tests cost for an effect on cost, and otherwise the
  # ask rate.
  test: auto
  # The test's level.
  alpha: 0.05
  # People in each condition.
  participants: [10, 20, 40, 80]
  # Trials in each person's session.
  trials: [60, 120, 240]
  # Simulated studies at each size, with the effect and without.
  studies: 200
  # How the simulated people ask. A .py file gives your own model.
  model: softmax
  # A fit's posterior.nc for that model. Each study then draws its population from it.
  posterior: null

  # The simulated people. Cost, temperature and lapse rate are those of `advice`.
  people:
    # Other typical values by parameter, such as `{learning_rate: 0.3}`.
    typical: {}
    # The SD of cost between people.
    cost_sd: 0.06
    # The SD of every other parameter, as a share of the SD that a fit's prior expects.
    spread: 0.75

  # NUTS with short chains, for the many fits to simulated people.
  sampler:
    # As in `fit.sampler`.
    engine: fast
    # Independent chains.
    chains: 2
    # Warm-up draws in each chain, which are dropped.
    tune: 150
    # Kept draws in each chain.
    draws: 250
    # As in `fit.sampler`.
    target_accept: 0.8
    # As in `fit.sampler`.
    second_try: 0

# The target `delegation_managers`. It takes all else from `delegation`, and its IBL manager always
# runs on the fast engine.
delegation_managers:
  # Any of `ibl`, `q`, `bandit` and `planner`, or your own as `your_file.py:YourClass`.
  managers: [ibl, q, bandit, planner]
  # Games at every level. At the highest, they go on to `delegation.manager.games`.
  early_games: 100
  # Noisy choices in each cell, from which an IBL manager's policy is estimated for scoring.
  draws: 500

  # The `q` manager. Its rewards are the costs of steps, so its values count steps to go.
  q:
    # The learning rate in the first game.
    alpha: 0.3
    # Multiplies it after each game.
    alpha_decay: 0.9998
    # The chance of a random agent in the first game.
    epsilon: 0.2
    # Multiplies it after each game.
    epsilon_decay: 0.9998
    # The discount on the next cell's value.
    gamma: 1.0

  # The `bandit` manager. The defaults are those of the advice paper's belief in the AI.
  bandit:
    # The Beta prior on the score of each cell and agent.
    prior: [0.1, 0.1]
    # The upper bound that it maximises.
    quantile: 0.9

  # Handovers and agents' time that cost something, at the highest level.
  costs:
    # The costs of a handover to compare, in steps.
    handover: [0.0, 0.1, 0.3, 1.0, 3.0]
    # The added cost of a step by each agent. A short list starts over.
    steps: [0.0, 0.1]
    # One for each agent. A short list starts over.
    error_rates: [0.25, 0.25]
    # Training games.
    games: 2000

  # Error rates that change part-way, at the highest level.
  change:
    # One for each agent. A short list starts over.
    before: [0.0, 0.25]
    # One for each agent. A short list starts over.
    after: [0.75, 0.25]
    # Games before the change.
    games_before: 2000
    # Games after it.
    games_after: 5000

# The target `delegation_sweeps`. Each variant changes one thing in `delegation`.
delegation_sweeps:
  # How many levels to run, spread evenly down from the highest. Readings run them all.
  levels: 3
  # Other shares of walls.
  walls: [0.4, 0.5, 0.7]
  # Other error rates, the same for all agents.
  equal_rates: [0.5, 0.75]
  # Other teams. One of another size goes up to as many error cells as fit, and its added agents
  # repeat each scenario's error rates.
  teams: [[q, q], [ibl, ibl], [q, ibl, q], [q, ibl, q, ibl]]
  # Other readings of the paper.
  readings: [default_utility_0, no_bumps, carried]
