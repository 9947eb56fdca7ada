# A small run, to try the workflow: snakemake --cores 2 --configfile config/quick.yaml
# The papers take about a minute. It is too small for the delegation verdicts to mean much.
version: 2
delegation:
  grids: 3
  levels: [2, 8, 14]
  navigator: {games: 30000, draws: 1000}
  manager: {games: 2000, test_games: 200}

# The other targets of `everything`.
advice_optimal: {costs: [0, 0.1, 0.2], ai_accuracies: [0.6, 0.81, 0.95], ai_priors: [[0.1, 0.1]]}
advice_population: {bank: 10000, draws: 200, groups: 200}
advice_sensitivity: {seeds: 10}
advice_advisers: {pixel_noise: [2]}
recovery: {models: [softmax, constant, stay], studies: 1}
power: {participants: [20, 80], trials: [60], studies: 40}
delegation_sweeps: {walls: [0.5], equal_rates: [0.5], teams: [[q, q]], readings: [carried]}
