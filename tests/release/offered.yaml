# What the manual of version 0.2.0 offered.
names:
  whodecides: AskingModel Fit InputError Parameter compare describe fit prior_predictive read_trials
    simulate
  whodecides.trials: Reading UserTable as_trials column_named data_files read_data read_items read_trials
    write_trials
  whodecides.advice: MODELS AskingModel Parameter applicable_models kinematogram motion_energy_adviser
    simulate table_adviser
  whodecides.delegation: Costs DelegationPlan Grid Learning Manager NamedTask Navigator Team TeamManager
    add_error_cells best_policy erring exact_lengths fixed_controllers generate_grid load_manager
    load_navigator navigation_task plan_from_logs read_map read_task save_manager save_navigator shortest_path_navigator
    simulate_logs train_ibl_navigator train_manager train_q_navigator who_should_act
  whodecides.learning: Agent CurveFit Expectation Games IBLLearner IBLSettings QLearner QSettings
    Solution TabularTask evaluate fit_learning_curve fit_people from_gymnasium play recover_parameters
    repeated_choice simulate_choices solve tabular_task trace train_many
  whodecides.pyibl: Agent DelayedResponse bounded_linear_similarity bounded_quadratic_similarity positive_linear_similarity
    positive_quadratic_similarity
  whodecides.inference.model_files: load_model
  whodecides.jobs.launch: workflow_root
  whodecides.trials.metrics: describe
  whodecides.experiment: rehearse
commands:
  init: ''
  run: ''
  check: --columns --tidy --all-rows
  fit: --out --columns --models --by --forecast --draws --engine --seed --configfile --cores --profile
    --people --predict --formula --reference --prior --fix
  power: --effect --size --design --test --alpha --participants --trials --studies --model --posterior
    --out --seed --configfile --cores
  manage: --error-rates --out --agents --managers --start --goal --error-cells --max-steps --games
    --navigator-games --handover-cost --step-costs --seed
targets: papers everything advice delegation advice_optimal advice_population advice_sensitivity advice_advisers
  delegation_managers delegation_sweeps recovery power fits advice_fig1 advice_fig2 advice_fig3 advice_fig4
  advice_fig5 advice_fig6 delegation_fig1 delegation_fig2 delegation_fig3
