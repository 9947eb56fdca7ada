advice_optimal: {costs: [0, 0.1], ai_accuracies: [0.6, 0.95], ai_priors: [[1, 1]]}
advice_population: {bank: 2000, draws: 50, groups: 50, traits: [{name: cost, uncertainty: 0.15, spread: 0.15}]}
advice_sensitivity: {seeds: 2, readings: [ours, all_printed], resamples: 100}
advice_advisers: {pixel_noise: []}
recovery: {models: [softmax, constant], studies: 1}
power: {participants: [4, 8], trials: [20], studies: 3}
delegation_managers: {early_games: 5, draws: 20, costs: {handover: [0, 1], games: 20}, change: {games_before: 10, games_after: 10}}
delegation_sweeps: {walls: [0.5], equal_rates: [], teams: [], readings: [carried]}
