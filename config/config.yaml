## Every setting, at its default, which for the papers is their value.
## To change one, remove the `# ` before its name and edit the value.

## The format of this file.
version: 2

## The source of all randomness.
# seed: 1

## What runs IBL in the delegation study. PyIBL is the reference, for small runs with
## `delegation.ibl.k: null`.
# engine: fast

## Asking an AI for advice (Kumar et al. 2021).
advice:
  ## Simulated people for each model.
  # participants: 40
  ## Trials for each person.
  # trials: 240
  ## Coherence is uniform between minus and plus this.
  # max_coherence: 0.3
  ## SD of the percept around the coherence. 0.2895 gives the real people's 69 % right.
  # perceptual_noise: 0.2
  ## The size of percept at which confidence turns from low to medium.
  # medium_confidence: 0.06
  ## The size of percept at which it turns high.
  # high_confidence: 0.16
  ## α of the Beta prior on one's own accuracy.
  # own_prior_right: 7.0
  ## β of that prior.
  # own_prior_wrong: 4.0
  ## γ of the Beta prior on the AI's accuracy.
  # ai_prior_right: 0.1
  ## δ of that prior.
  # ai_prior_wrong: 0.1
  ## λ. An upper confidence bound is the 1 − λ quantile of a belief.
  # tail: 0.1
  ## c, the cost of asking, where a right answer is worth 1. Below zero it is a liking.
  # cost: 0.1
  ## τ of `softmax` and `difficulty`.
  # temperature: 0.01
  ## The share of trials on which a simulated person tosses a coin over asking.
  # lapse: 0.0
  ## k in the felt difficulty d = k / (|percept| + ε).
  # difficulty_scale: 0.02
  ## ε in that formula.
  # difficulty_offset: 0.001
  ## Mean of the normal prior on the Rasch ability θ. The default is the logit of Beta(7, 4).
  # ability_mean: 0.617
  ## SD of that prior.
  # ability_sd: 0.661
  ## How θ's posterior is found. PyMC's NUTS is slow: see docs/advice.md.
  # ability_method: quadrature
  ## Points of the quadrature.
  # ability_grid: 401
  ## Draws of NUTS for each trial's posterior.
  # ability_draws: 1000
  ## Whose higher bound leads to asking: `ai` as in the prose, `self` as Eqs 2, 3 and 7 print.
  # asks_when_higher: ai
  ## What a trial without advice says about the AI. Eq 1 as printed counts it as a failure.
  # unasked_trials: ignored
  ## Whether felt difficulty takes the percept's size, or its signed value as printed.
  # difficulty_from: magnitude
  ## Always follow advice that disagrees, or weigh it by the next three settings, which `whodecides
  ## fit` estimates.
  # advice_use: follow
  ## Log-odds of switching to the advice, at middling confidence and an even belief in the AI.
  # use_bias: 1.0
  ## Change in those log-odds from middling to the highest confidence.
  # use_confidence: -1.0
  ## Change in them from an even belief to a belief that the AI is always right.
  # use_belief: 1.0
  ## A trial table of real people, drawn in place of the published summaries.
  # empirical: null
  ## Give the models the coherences and outcomes of `empirical`, in place of simulated ones.
  # replay: false

  ## The AI that gives advice.
  adviser:
    ## The AI is right with probability Φ(|coherence| / scale). The default gives 81 % overall.
    # scale: 0.1455
    ## An overall accuracy to reach, in place of `scale`.
    # accuracy: null
    ## How accuracy changes as the motion gets clearer. The paper prints that it falls.
    # with_coherence: rises
    ## Whether the AI opens or closes its session, or its block, with a run of poor advice.
    # bad_spell: never
    ## The length of that run.
    # bad_spell_trials: 10
    ## The AI's accuracy during it.
    # bad_spell_accuracy: 0.5

  ## The moving dots. The paper gives only the duration.
  kinematogram:
    ## Dots in the square field.
    # dots: 500
    ## How long they are shown.
    # duration_ms: 500.0
    ## Frames a second.
    # frame_rate: 60.0
    ## Widths of the field that a dot covers in a second.
    # speed: 0.6

## Delegating between error-prone agents (Fuchs et al. 2022).
delegation:
  ## How many random grids.
  # grids: 25
  ## Agents 1, 2, …: each is `q`, `ibl` or `shortest` (any shortest-path move).
  # team: [q, ibl]
  ## Each gives every agent's chance of an error in its own and in joint error cells.
  # scenarios: [[0.25, 0.25], [0.25, 0.75], [1.0, 0.0]]
  ## Error cells of each kind. There is a kind for each agent, and a joint one.
  # levels: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]
  ## Whether an error can be a move into a wall.
  # errors_bump: true

  ## The random grids.
  grid:
    ## Inside the boundary.
    # rows: 10
    ## Inside the boundary.
    # columns: 15
    ## The share of cells that are walls.
    # walls: 0.6
    ## Row and column, from 0.
    # start: [1, 1]
    ## Row and column, from 0.
    # goal: [8, 13]

  ## The rules of a game.
  game:
    ## A game that has not reached the goal ends here.
    # max_steps: 150
    ## An IBL agent's outcome is this less the game's length (equation 3) ...
    # success: 100.0
    ## ... or this less the length, if time ran out.
    # failure: -100.0
    ## What a Q navigator earns for a step (equation 4).
    q_rewards:
      ## It reaches the goal.
      # goal: 100.0
      ## It moves to any other open cell.
      # step: -1.0
      ## It hits a wall or the boundary.
      # bump: -10.0
      ## Time runs out on it.
      # timeout: -100.0

  ## Navigators train without errors, and are then frozen.
  navigator:
    ## Training games.
    # games: 150000
    ## Noisy choices in each cell, from which an IBL navigator's frozen policy is estimated.
    # draws: 10000

  ## The IBL manager.
  manager:
    ## Training games at each level and scenario.
    # games: 20000
    ## Games with learning off.
    # test_games: 1000
    ## Keep one manager from level to level, in place of a new one at each.
    # carried: false

  ## Instance-based learning.
  ibl:
    ## d: a use of age t adds t^-d to its instance's strength.
    # decay: 0.5
    ## σ: the scale of the logistic noise on each activation.
    # noise: 0.25
    ## τ of blending. Null means σ√2.
    # temperature: null
    ## The newest k uses count exactly, the rest by Petrov's approximation. Null keeps every use.
    # k: 5
    ## The outcome of the one instance that each action has at time 0.
    # default_utility: 100.0
    ## What a step is stored with: the game's total reward, that total times `discount` for each
    ## step that followed, or at once with its own reward.
    # feedback: equal
    ## Used by `feedback: discounted` alone.
    # discount: 0.9

  ## Q-learning.
  q:
    ## The learning rate in the first game.
    # alpha: 0.9999
    ## Multiplies the learning rate after each game.
    # alpha_decay: 0.9999
    ## The chance of a random action in the first game.
    # epsilon: 0.9999
    ## Multiplies that chance after each game.
    # epsilon_decay: 0.9999
    ## The discount on the next state's value.
    # gamma: 0.9

## The target `advice_optimal`. The trials, cost and priors that it compares are `advice`'s.
advice_optimal:
  ## The costs of asking in the map of aversion.
  # costs: [0.0, 0.05, 0.1, 0.15, 0.2, 0.3]
  ## The AI's true accuracies in the map.
  # ai_accuracies: [0.5, 0.6, 0.7, 0.75, 0.81, 0.85, 0.9, 0.95, 0.99]
  ## The Beta priors on the AI in the map: the paper's, a flat one and a hopeful one.
  # ai_priors: [[0.1, 0.1], [1.0, 1.0], [4.0, 1.0]]
  ## The person's true accuracy in the map. By default, that of the simulated observer.
  # own_accuracy: null

## The target `advice_population`.
advice_population:
  ## The parameters in which people differ. `uncertainty` is the prior SD of the population's mean
  ## and `spread` the prior mean of its SD, both on a log scale for a positive parameter.
  # traits: [{name: cost, centre: null, uncertainty: 0.15, spread: 0.15}, {name: temperature, centre: null, uncertainty: 1.0, spread: 0.7}, {name: perceptual_noise, centre: null, uncertainty: 0.3, spread: 0.3}, {name: difficulty_scale, centre: null, uncertainty: 0.8, spread: 0.6}, {name: medium_confidence, centre: null, uncertainty: 0.5, spread: 0.4}, {name: high_confidence, centre: null, uncertainty: 0.5, spread: 0.4}]
  ## People simulated for the pilot fit and again for the final one, which draw their groups from
  ## them. More traits need more.
  # bank: 60000
  ## Particles in each chain of sequential Monte Carlo.
  # draws: 500
  ## Independent chains, one job each.
  # chains: 2
  ## Simulated groups of 40 behind each predictive interval.
  # groups: 1000

## The target `advice_sensitivity`.
advice_sensitivity:
  ## Runs of each reading. They take `seed` and the numbers after it.
  # seeds: 100
  ## The readings of the paper to compare. docs/advice-questions.md describes them.
  # readings: [ours, printed_sign, printed_failures, printed_difficulty, all_printed, ai_falls, ai_flat, standard_ability, weighed_advice, noisier_people]
  ## Bootstrap resamples behind each claim's interval.
  # resamples: 1000

## The target `advice_advisers`. The people and the paper's adviser are `advice`'s.
advice_advisers:
  ## How the simulated people decide to ask.
  # model: difficulty
  ## One motion-energy adviser for each SD of noise in its camera. A dot has brightness 1.
  # pixel_noise: [1.0, 2.0, 3.0]
  ## One adviser for each file of items and a model's answers. See docs/advice-questions.md.
  # tables: []
  ## Whether each person meets a table's items in a random order, or all in the file's.
  # shuffle: true

## Fitting models to data. A fit takes the priors of people's beliefs, and the observer, from
## `advice`.
fit:
  ## What the target `fits` builds, into results/fits/NAME/. Each name has `data` and may have
  ## `columns`, `people`, `items`, `predict`, `models`, `formulas`, `as_written`, `priors`, `fixed`,
  ## `reference`, `by`, `family`, `contrasts`, `smallest_effect` and `forecast`, as in `{pilot:
  ## {data: pilot.csv, by: group}}`.
  # datasets: {}
  ## One data set in place of those, whose results go straight into the working folder. `whodecides
  ## fit` sets this.
  # here: null
  ## Values of the unseen percept that `difficulty` averages over on each trial.
  # percept_nodes: 16
  ## The share of each person's trials that the forecast check fits. It scores the rest.
  # forecast_share: 0.75
  ## Free-running simulations of the study in each model's predictive check.
  # predictive_runs: 200

  ## NUTS, by nutpie.
  sampler:
    ## `fast` is our compiled density, with chains side by side. `pymc` has PyMC work out the same
    ## density, on one core. It is the reference, and many times slower.
    # engine: fast
    ## Independent chains.
    # chains: 4
    ## Warm-up draws in each chain, which are dropped.
    # tune: 500
    ## Kept draws in each chain.
    # draws: 1000
    ## Closer to 1, steps are smaller: slower, with fewer divergences.
    # target_accept: 0.9
    ## Chains that fail their checks go on, to three times this many times `draws`, and are thinned.
    ## After divergences they start again with smaller steps, and trials with a high Pareto k are
    ## refitted. 0 for none of that.
    # second_try: 4

## The target `recovery`, at `advice.participants` and `advice.trials`.
recovery:
  ## The response: asking, switching, agreement, weight or accuracy. By default, that of the models
  ## named, or else asking.
  # predict: null
  ## Each simulates studies, and each is fitted to them all. By default, all the models of the
  ## response. A .py file adds your own.
  # models: null
  ## Simulated studies for each model.
  # studies: 5

  ## The simulated people. They are those of our fits to real studies, but for what is set here or
  ## in `advice`.
  people:
    ## Typical values by parameter, such as `{learning_rate: 0.3}`.
    # typical: {}
    ## The SD of cost between people.
    # cost_sd: null
    ## The SD of every other parameter, as a share of the SD that a fit's prior expects.
    # spread: null

  ## NUTS with short chains, for the many fits to simulated people.
  sampler:
    ## `fast` is our compiled density, with chains side by side. `pymc` has PyMC work out the same
    ## density, on one core. It is the reference, and many times slower.
    # engine: fast
    ## Independent chains.
    # chains: 2
    ## Warm-up draws in each chain, which are dropped.
    # tune: 150
    ## Kept draws in each chain.
    # draws: 250
    ## As in `fit.sampler`.
    # target_accept: 0.8
    ## As in `fit.sampler`.
    # second_try: 0

## The target `power`, and `whodecides power`.
power:
  ## What differs in the second of two conditions: a parameter (`auto` is the model's first),
  ## `ai_accuracy`, or `early_errors`, which moves the AI's bad spell (`advice.adviser`) from the
  ## end of the session to its start. Or a coefficient of a formula, such as `bias: a[high]`.
  # effect: auto
  ## The effect, on its parameter's scale. By default half the SD between people for a cost, 0.04
  ## for the AI's accuracy, 0.5 for another parameter, and for a coefficient its value in
  ## `coefficients` or in the pilot.
  # size: null
  ## `within` gives each person a session in each condition, and beliefs start afresh in each.
  # design: between
  ## Within people: the correlation of a person's parameters between their two sessions.
  # stability: 0.8
  ## A two-sided t-test on each person's estimated `parameter` (or `cost`), `rate` of the response
  ## (or `ask_rate`), or final `accuracy`. `nuts` runs `fit --by` on every study, which is slow.
  ## `auto` tests the parameter that changes, and otherwise the rate.
  # test: auto
  ## The test's level.
  # alpha: 0.05
  ## People in each condition that differs between people. With no such condition, in all.
  # participants: [10, 20, 40, 80]
  ## Trials in each person's session.
  # trials: [60, 120, 240]
  ## Simulated studies at each size, with the effect and without.
  # studies: 200
  ## The response: asking, switching, agreement, weight or accuracy. By default, the model's.
  # predict: null
  ## How the simulated people respond. By default the pilot's model, or `softmax`, or `constant` for
  ## another response than asking. A .py file gives your own.
  # model: null
  ## For an `effect` that is a coefficient, such as `[bias ~ a * b + trust + (1 | item)]`.
  # formulas: []
  ## Their columns, by person unless they say `by: trial`: `{a: {levels: [low, high]}, trust: {mean:
  ## 4, sd: 1}, item: {count: 30, by: trial}}`.
  # predictors: {}
  ## True values, such as `{"bias: trust": 0.5, "bias: sd(1 | item)": 0.8}`. Other coefficients are
  ## 0, the intercept makes the average person typical, and other SDs are like those of real
  ## studies.
  # coefficients: {}
  ## A pilot's posterior.nc. Each study then draws its population from it.
  # posterior: null
  ## For a posterior of `trace`: its files of choices, if they are no longer where they were.
  # data: []

  ## The simulated people. They are those of our fits to real studies, but for what is set here or
  ## in `advice`.
  people:
    ## Typical values by parameter, such as `{learning_rate: 0.3}`.
    # typical: {}
    ## The SD of cost between people.
    # cost_sd: null
    ## The SD of every other parameter, as a share of the SD that a fit's prior expects.
    # spread: null

  ## NUTS with short chains, for the many fits to simulated people.
  sampler:
    ## `fast` is our compiled density, with chains side by side. `pymc` has PyMC work out the same
    ## density, on one core. It is the reference, and many times slower.
    # engine: fast
    ## Independent chains.
    # chains: 2
    ## Warm-up draws in each chain, which are dropped.
    # tune: 150
    ## Kept draws in each chain.
    # draws: 250
    ## As in `fit.sampler`.
    # target_accept: 0.8
    ## As in `fit.sampler`.
    # second_try: 0

## `whodecides trace`, which takes its sampler from `fit`. One number fixes a parameter of IBL. A
## list, or FROM:TO:STEP, is the grid for each person's best setting.
trace:
  ## Names or .py files. By default `ibl`, `delta`, `stay` and `constant`.
  # models: null
  ## Such as `[decay ~ group]`.
  # formulas: []
  ## Whether to leave the formulas uncompleted.
  # as_written: false
  ## A column of conditions, on which every parameter depends.
  # by: null
  ## Planned ones, as for `fit`.
  # contrasts: []
  ## An effect whose interval lies within this is called absent.
  # smallest_effect: null
  ## Reference levels by column.
  # reference: {}
  ## In place of the defaults, such as `[decay ~ normal(-0.7, 0.5)]`.
  # priors: []
  ## Values by parameter, such as `{stickiness: 0}`.
  # fixed: {}
  ## Whether also to fit early trials alone, and score the rest.
  # forecast: false
  ## A file with one row a person, whose columns formulas may use.
  # people: null
  ## Your names for `participant`, `trial`, `choice`, `outcome`, `block`, `problem`, `offer`,
  ## `forgone` and `unseen`.
  # columns: {}
  ## What becomes of it at a new block. By default the data decide.
  # memory: null
  ## After how many more trials an outcome is seen, or a column that says so.
  # delay: 0
  ## Columns of the situation, or of each option, that must match exactly.
  # attributes: []
  ## Columns that match in part, each by `linear`, `quadratic`, `equal` or a file.
  # similarity: {}
  ## Factors on such columns' penalties. By default 1.
  # weights: {}
  ## A column, and its values on the rows that are in memory from the start.
  # known: {}
  ## What everyone could choose. By default the offers are worked out from the data.
  # options: []
  ## Columns on which an option's outcomes depend. By default the data decide.
  # payoffs_by: null
  ## How fast a memory fades. By default 0.02 to 8.
  # decay: null
  ## The scale of the logistic noise on each activation. By default 0.04 to 6.
  # noise: null
  ## Of blending. By default noise × √2.
  # temperature: null
  ## By default 0.3 to 30, if anything matches in part.
  # mismatch_penalty: null
  ## By default, the largest outcome plus a tenth of its size.
  # default_utility: null
  ## Of a softmax over the blended values. At 0, the highest wins.
  # choice_temperature: [0.0]
  ## The chance of a random choice.
  # lapse: [0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9]
  ## Of the noise, on each trial.
  # draws: 1000
  ## What the learning curve follows. By default `choice` among a few options, and otherwise
  ## `outcome`.
  # curve: null
  ## Whether to check that each model's simulated people are recovered.
  # recovery: true
  ## Above 0, each model simulates so many studies, and every model is fitted to them all.
  # recovery_studies: 0

  ## NUTS with short chains, for the many fits to simulated people.
  recovery_sampler:
    ## `fast` is our compiled density, with chains side by side. `pymc` has PyMC work out the same
    ## density, on one core. It is the reference, and many times slower.
    # engine: fast
    ## Independent chains.
    # chains: 2
    ## Warm-up draws in each chain, which are dropped.
    # tune: 150
    ## Kept draws in each chain.
    # draws: 250
    ## As in `fit.sampler`.
    # target_accept: 0.8
    ## As in `fit.sampler`.
    # second_try: 0
  ## Whether to keep each person's score at every setting.
  # all_scores: false

## `whodecides manage`. A setting left at null suits the task. One that would have no effect is
## refused.
manage:
  ## For each agent, the chance of an error where it errs.
  # error_rates: null
  ## On a map: `shortest`, `q`, `ibl` or a saved .npz file. On a task: `best`, `random`, `q`, `ibl`,
  ## a table, an .npy file or `file.py:function`. With cases: their columns.
  # agents: null
  ## The column of the cases' right answers. Without it, the agents' columns hold rewards.
  # truth: null
  ## The columns of cases or logs that were known before anyone acted, or `none`. By default, all
  ## that seem so.
  # features: null
  ## The column of cases or logs that says which person acted. By default one such as `participant`.
  # people: null
  ## The greatest share of the cases for some agents, by name.
  # budget: null
  ## Built-in ones, `file.py:Class` or saved .npz files. By default `ibl` and `planner`.
  # managers: null
  ## Who acts where the logs cannot tell. By default, the best agent alone.
  # fallback: null
  ## A map's row and column, from 0, or the states of a table in which a game can begin.
  # start: null
  ## A map's row and column, from 0.
  # goal: null
  ## So many of each kind are added to a map, at random.
  # error_cells: null
  ## Each agent errs in its own random share of a task's states. By default, in all.
  # error_share: null
  ## Arguments of `gymnasium.make`.
  # env_options: null
  ## The step limit of a game.
  # max_steps: null
  ## Training games for each new manager.
  # games: null
  ## Training games for each `q` or `ibl` agent.
  # navigator_games: null
  ## For each change of agent, in steps or in the task's reward.
  # handover_cost: null
  ## The added cost of a step by each agent: in their order, or with cases or logs by name.
  # step_costs: null

## The target `delegation_managers`. It takes all else from `delegation`, and its IBL manager always
## runs on the fast engine.
delegation_managers:
  ## Any of `ibl`, `q`, `bandit` and `planner`, or your own as `your_file.py:YourClass`.
  # managers: [ibl, q, bandit, planner]
  ## Games at every level. At the highest, they go on to `delegation.manager.games`.
  # early_games: 100
  ## Noisy choices in each cell, from which an IBL manager's policy is estimated for scoring.
  # draws: 500

  ## The `q` manager. Its rewards are the costs of steps, so its values count steps to go.
  q:
    ## The learning rate in the first game.
    # alpha: 0.3
    ## Multiplies it after each game.
    # alpha_decay: 0.9998
    ## The chance of a random agent in the first game.
    # epsilon: 0.2
    ## Multiplies it after each game.
    # epsilon_decay: 0.9998
    ## The discount on the next cell's value.
    # gamma: 1.0

  ## The `bandit` manager. The defaults are those of the advice paper's belief in the AI.
  bandit:
    ## The Beta prior on the score of each cell and agent.
    # prior: [0.1, 0.1]
    ## The upper bound that it maximises.
    # quantile: 0.9

  ## Handovers and agents' time that cost something, at the highest level.
  costs:
    ## The costs of a handover to compare, in steps.
    # handover: [0.0, 0.1, 0.3, 1.0, 3.0]
    ## The added cost of a step by each agent. A short list starts over.
    # steps: [0.0, 0.1]
    ## One for each agent. A short list starts over.
    # error_rates: [0.25, 0.25]
    ## Training games.
    # games: 2000

  ## Error rates that change part-way, at the highest level.
  change:
    ## One for each agent. A short list starts over.
    # before: [0.0, 0.25]
    ## One for each agent. A short list starts over.
    # after: [0.75, 0.25]
    ## Games before the change.
    # games_before: 2000
    ## Games after it.
    # games_after: 5000

## The target `delegation_sweeps`. Each variant changes one thing in `delegation`.
delegation_sweeps:
  ## How many levels to run, spread evenly down from the highest. Readings run them all.
  # levels: 3
  ## Other shares of walls.
  # walls: [0.4, 0.5, 0.7]
  ## Other error rates, the same for all agents.
  # equal_rates: [0.5, 0.75]
  ## Other teams. One of another size goes up to as many error cells as fit, and its added agents
  ## repeat each scenario's error rates.
  # teams: [[q, q], [ibl, ibl], [q, ibl, q], [q, ibl, q, ibl]]
  ## Other readings of the paper.
  # readings: [default_utility_0, no_bumps, carried]

## The advice task in a browser. Its dots and its AI are those of `advice`.
experiment:
  ## Trials for each person. By default `advice.trials`, or all your items if they are fewer.
  # trials: null
  ## Trials that do not count.
  # practice_trials: 6
  ## The greatest coherence in practice.
  # practice_coherence: 0.6
  ## Trials between breaks, or 0 for none.
  # break_every: 60
  ## How long the cross is shown.
  # fixation_ms: 500
  ## How long feedback is shown.
  # feedback_ms: 1200
  ## A press this soon after the last is ignored, as is one in half this time of a new screen.
  # double_press_ms: 350
  ## Whether people choose to see the advice after their own answer, `always` see it then, see it
  ## `first` and give one answer, or `never` have an AI.
  # advice: optional
  ## Whether the advice comes with the item's `explanation`. A name such as `example` shows the
  ## column `explanation_example`.
  # explanation: false
  ## Whether people rate their confidence.
  # confidence: true
  ## Points that asking costs. Points are shown only in a study with a price.
  # price: 0.0
  ## Points for a right final answer.
  # reward: 10.0
  ## How long the advice takes to arrive.
  # delay_ms: 0
  ## Whether the right answer is shown after each trial.
  # feedback: true
  ## Conditions between people, by name. Each may set `advice`, `price`, `delay_ms`, `feedback`,
  ## `explanation`, an `adviser` in place of `advice.adviser`, a `note` to show, and its own
  ## `instructions` and `quiz`.
  # between: {}
  ## Conditions within people, written alike. Each gets an equal block of trials.
  # within: {}
  ## A table of your own items, in place of dots.
  # items: null
  ## How your items are answered. The last two take a number.
  # answers: options

  ## The numbers that people may give, where `answers` is `typed` or `slider`.
  scale:
    ## The lowest.
    # min: 0.0
    ## The highest.
    # max: 100.0
    ## Between one number and the next.
    # step: 1.0
    ## Words at the low end of a slider.
    # min_label: null
    ## And at the high end.
    # max_label: null
    ## How far from the truth an answer is still right, for feedback and points.
    # tolerance: null
  ## Of an item's image in CSS pixels, where the window allows. By default the image's own.
  # image_width: null
  ## By name, in the order in which they are asked. Each has `questions`, and may have `when`,
  ## `intro`, `labels` and `conditions`.
  # questionnaires: {}
  ## Tries at the check of understanding.
  # quiz_attempts: 5
  ## The link on the last page, such as Prolific's.
  # completion_url: null
  ## The link for those who do not consent, or who withdraw.
  # declined_url: null
  ## For those who fail the check of understanding.
  # failed_url: null
  ## For those who find the study full.
  # full_url: null
  ## Whether a link must hold an id. By default it must if there is a `completion_url`.
  # require_id: null
  ## People after whom the study is full, less those who failed the check or withdrew.
  # max_participants: 1000

  ## Every word that a participant sees. An empty line starts a paragraph; nothing is markup.
  texts:
    ## The language's code, such as `de` or `pt-BR`. It decides how numbers are written.
    # language: en
    ## Of the script.
    # direction: ltr
    ## Of the page.
    # title: A study of decisions
    ## Replace it with the text that your ethics board approved.
    # consent: In this study you make simple decisions, perhaps with advice from a computer program. We record your answers and their timing under your participant id. Taking part is voluntary. You can withdraw at any time by closing the page. If you do not finish, your answers stay stored so that you can come back, and we do not analyse them.
    ## The button that consents.
    # agree: I agree to take part
    ## The button that does not.
    # decline: I do not agree
    ## Shown after that.
    # declined: Nothing was recorded on this visit.
    ## Shown in its place, to someone who has a session.
    # already: You agreed earlier, in another tab, and your answers so far are stored.
    ## One button below that.
    # carry_on: Stay in the study
    ## The other.
    # withdraw: Withdraw, and delete my answers
    ## Shown after withdrawing.
    # withdrawn: You have withdrawn, and your answers are deleted. We keep only your id, and when you began and in which group.
    ## The first page of instructions, for dots.
    # dots_task: On each trial, look at the cross. Dots then move for a moment. Most move at random, and some move together. Decide whether they drift to the left or to the right.
    ## The same, for your own items.
    # items_task: On each trial you see an item. Choose the answer that you think is right.
    ## The same, where the answers are numbers.
    # numbers_task: On each trial you see an item. Give your best estimate.
    ## The further pages. Ours leave out what a person's conditions do not have.
    # instructions: ["After you answer, say how confident you are.\n\nAn AI also gives an answer. It can be right or wrong. When you see its advice, you give a final answer, and that one counts."]
    ## The check of understanding. A wrong answer leads back to the instructions.
    # quiz: [{question: 'Is the AI always right?', options: ['Yes, always', 'No, it can be wrong'], answer: 'No, it can be wrong'}, {question: 'When you see the AI''s advice, which answer counts?', options: [My first answer, My final answer, The AI's answer], answer: My final answer}]
    ## Shown after a wrong answer.
    # quiz_wrong: That is not right. Please read the instructions again.
    ## Shown after the last attempt.
    # quiz_failed: The instructions did not come across, so the study ends here. Thank you.
    ## The button that moves on.
    # next: Continue
    ## The button to the page of instructions before.
    # back: Back
    ## Before the practice.
    # practice: First some practice, with a practice AI. These trials do not count.
    ## The same, with no AI.
    # practice_alone: First some practice. These trials do not count.
    ## Before the first trial.
    # start: Now the study begins.
    ## Before each further condition within people.
    # new_block: A new part begins. Please read its rules.
    ## The rule of a block with optional advice.
    # optional_rule: On each trial, you choose whether to ask the AI.
    ## The rule of one without the choice.
    # always_rule: You see the AI's advice on every trial.
    ## The rule of one where the advice comes first.
    # first_rule: You see the AI's advice before you answer.
    ## The rule of one with no AI.
    # never_rule: You answer on your own.
    ## Where the scale has a `tolerance`.
    # tolerance_rule: An answer is right if it is within {tolerance} of the truth.
    ## Where asking has a price.
    # price_rule: 'Points for a right final answer: {reward}. Price of asking: {price}.'
    ## Where it has a delay.
    # delay_rule: The advice takes {seconds} s to arrive.
    ## Where there is feedback.
    # feedback_rule: After each trial, you learn the right answer.
    ## Where there is none.
    # no_feedback_rule: You do not learn the right answers.
    ## The question after the dots.
    # which_way: Which way did the dots drift?
    ## One answer to it.
    # left: Left
    ## The other.
    # right: Right
    ## The question above a number.
    # estimate: What is your answer?
    ## Below a typed number.
    # number_needed: Give a number from {min} to {max}, in steps of {step}.
    ## Below a slider.
    # slider_hint: Tap or click on the line to answer.
    ## What an image does when it is pressed.
    # enlarge: Enlarge the image
    ## The button that ends that.
    # close: Close
    ## The question after the first answer.
    # confidence: How confident are you?
    ## From low to high.
    # confidence_levels: [Low, Medium, High]
    ## The question of asking.
    # choice: Do you want the AI's advice?
    ## The button that asks.
    # ask: Ask the AI
    ## The same, where it has a price.
    # ask_price: 'Ask the AI (price: {price})'
    ## The button that does not ask.
    # keep: Keep my answer
    ## During the delay.
    # waiting: "Waiting for the AI\u2026"
    ## A reminder of the first answer.
    # own_answer: 'You said: {answer}'
    ## The advice.
    # advice: 'The AI says: {answer}'
    ## For items that give one.
    # advice_confidence: 'Its confidence: {confidence}'
    ## The question after the advice.
    # final: What is your final answer?
    ## Feedback on a right final answer.
    # correct: "\u2713 Correct"
    ## Feedback on a wrong one.
    # wrong: "\u2717 Wrong"
    ## Below either.
    # truth: 'The answer was: {answer}'
    ## Below that, in a study with a price.
    # points: 'Points: {points}'
    ## Beside the progress bar.
    # progress: Trial {trial} of {trials}
    ## The same, during practice.
    # practice_progress: Practice
    ## The break.
    # pause: Take a short break. Continue when you are ready.
    ## In a questionnaire.
    # unanswered: Please answer this question.
    ## The last page.
    # debrief: "Thank you. Your answers are saved.\n\nWe study when people ask for advice, and how they use it. Any advice that you saw was prepared in advance, and could be wrong."
    ## On it, in a study with a price.
    # total: 'Your points: {points}'
    ## The link to `completion_url`.
    # finish: Complete the study
    ## The link to `declined_url`, `failed_url` or `full_url`.
    # leave: Leave the study
    ## In place of that link, for people from Prolific.
    # prolific_return: Please go back to Prolific, and return your submission there.
    ## While the server cannot be reached.
    # offline: "No connection. Trying again\u2026"
    ## For a second session of one id.
    # elsewhere: This id has already started the study in another browser. Continue there.
    ## Past `max_participants`.
    # full: This study is full.
    ## For a link with no id where one is needed, or with one that cannot be used.
    # bad_link: This link does not hold a valid participant id. Please open the study from your invitation, or ask the researcher.
    ## For any other refusal.
    # problem: Something went wrong. Check the link, and reload the page.
