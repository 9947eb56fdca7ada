advice:
  participants: 12
  trials: 40
delegation:
  grids: 2
  scenarios: [[0.25, 0.25]]
  levels: [2, 14]
  navigator: {games: 300, draws: 100}
  manager: {games: 100, test_games: 50}
