# What version 0.1.0 offered. `name=` has a default, and `*name` is given by keyword.
names:
  whodecides.advice:MODELS: {}
  whodecides.advice:AskingModel:
    arguments: people values
    members: beliefs cues fitted_parameters learn name needs parameters probability respond start uses_percept
      weights
  whodecides.advice:Parameter:
    arguments: typical uncertainty= spread= scale= shapes_beliefs=
    members: centre scale shapes_beliefs spread to_natural to_scale typical uncertainty
  whodecides.advice:applicable_models:
    arguments: table models=
  whodecides.advice:kinematogram:
    arguments: coherence *seed= *participant= *trial= *settings=
  whodecides.advice:motion_energy_adviser:
    arguments: pixel_noise
  whodecides.advice:simulate:
    arguments: model *seed= *settings= *replay= *advised_by=
  whodecides.advice:table_adviser:
    arguments: items *shuffle=
  whodecides.delegation:Costs:
    arguments: handover= steps=
    members: handover steps
  whodecides.delegation:Grid:
    arguments: rows
    members: bumps cells destinations distances from_rows from_text goal has_same_routes layout rows shortens
      shortest_path signs start to_text with_signs
  whodecides.delegation:Learning:
    arguments: ''
    members: bandit changed draws ibl q
  whodecides.delegation:Manager:
    arguments: states agents max_steps rng
    members: learn policy restore start state train
  whodecides.delegation:Navigator:
    arguments: kind grid policy lengths
    members: grid kind lengths policy
  whodecides.delegation:Team:
    arguments: grid error_rates agents= *game= *errors_bump= *costs=
    members: cell_of_state cost_task handovers move_chances outcome_task step_costs
  whodecides.delegation:TeamManager:
    arguments: kind team seed= settings=
    members: assign policy score train
  whodecides.delegation:add_error_cells:
    arguments: grid level agents= seed= number=
  whodecides.delegation:exact_lengths:
    arguments: grid error_rates agents=
  whodecides.delegation:generate_grid:
    arguments: settings= seed= number=
  whodecides.delegation:load_manager:
    arguments: path kind=
  whodecides.delegation:load_navigator:
    arguments: path
  whodecides.delegation:navigation_task:
    arguments: grid game=
  whodecides.delegation:read_map:
    arguments: path start= goal=
  whodecides.delegation:save_manager:
    arguments: path manager policy=
  whodecides.delegation:save_navigator:
    arguments: path navigator
  whodecides.delegation:shortest_path_navigator:
    arguments: grid
  whodecides.delegation:train_ibl_navigator:
    arguments: grid games= seed= *settings= *game= *draws= *engine= *advance=
  whodecides.delegation:train_manager:
    arguments: kind team games seed= settings=
  whodecides.delegation:train_q_navigator:
    arguments: grid games= seed= *settings= *game= *advance=
  whodecides.learning:Agent:
    arguments: settings= seed= number=
    members: choose instances populate respond
  whodecides.learning:Games:
    arguments: lengths rewards ended first_actions visits
    members: blank ended first_actions flat lengths rewards visits
  whodecides.learning:IBLLearner:
    arguments: task settings= seed= number=
    members: clock instances policy restore state test train
  whodecides.learning:IBLSettings:
    arguments: '*decay= *noise= *temperature= *k= *default_utility= *feedback= *discount='
    members: changed decay default_utility discount feedback k noise tau temperature
  whodecides.learning:QLearner:
    arguments: task settings= seed= last_reward=
    members: policy restore state train
  whodecides.learning:QSettings:
    arguments: '*alpha= *alpha_decay= *epsilon= *epsilon_decay= *gamma='
    members: alpha alpha_decay changed epsilon epsilon_decay gamma
  whodecides.learning:TabularTask:
    arguments: states actions offsets probability cumulative next_state reward ends start_states start_cumulative
      max_steps timeout_reward
    members: actions cumulative ends max_steps next_state offsets pairs probability reward start_cumulative
      start_distribution start_states states timeout_reward
  whodecides.learning:evaluate:
    arguments: task policy
  whodecides.learning:from_gymnasium:
    arguments: environment max_steps=
  whodecides.learning:play:
    arguments: task policy games seed=
  whodecides.learning:repeated_choice:
    arguments: options
  whodecides.learning:solve:
    arguments: task
  whodecides.learning:tabular_task:
    arguments: transitions *start= *max_steps *timeout_reward=
  whodecides.learning:train_many:
    arguments: task agents games settings= seed= *threads= *show_progress=
  whodecides.trials:Reading:
    arguments: table assumptions sources left_out files
    members: assumptions files left_out notes sources table
  whodecides.trials:column_named:
    arguments: table name
  whodecides.trials:data_files:
    arguments: paths
  whodecides.trials:read_items:
    arguments: path
  whodecides.trials:read_trials:
    arguments: paths columns=
  whodecides.trials:write_trials:
    arguments: path table
  whodecides.inference.fitting:fit_model:
    arguments: table model *by= *seed= *settings= *advice= *cores= *show_progress=
  whodecides.inference.model_files:load_model:
    arguments: entry
  whodecides.settings.fitting:FitSettings:
    arguments: ''
    members: changed datasets forecast_share here percept_nodes predictive_runs sampler
  whodecides.trials.metrics:describe:
    arguments: table by=
  whodecides.jobs.launch:workflow_root:
    arguments: ''
commands:
  init: ''
  run: ''
  check: --columns --tidy --all-rows
  fit: --out --columns --models --by --forecast --draws --engine --seed --configfile --cores --profile
    --unlock
  power: --effect --size --design --test --alpha --participants --trials --studies --model --posterior
    --out --seed --configfile --cores
  manage: --error-rates --out --agents --managers --start --goal --error-cells --max-steps --games --navigator-games
    --handover-cost --step-costs --seed
targets: papers everything advice delegation advice_optimal advice_population advice_sensitivity advice_advisers
  delegation_managers delegation_sweeps recovery power fits advice_fig1 advice_fig2 advice_fig3 advice_fig4
  advice_fig5 advice_fig6 delegation_fig1 delegation_fig2 delegation_fig3
