version: 1
seed: 1
advice:
  max_coherence: 0.3
  perceptual_noise: 0.2
  medium_confidence: 0.06
  high_confidence: 0.16
  own_prior_right: 7.0
  own_prior_wrong: 4.0
  ai_prior_right: 0.1
  ai_prior_wrong: 0.1
  tail: 0.1
  cost: 0.1
  temperature: 0.01
  lapse: 0.0
  difficulty_scale: 0.02
  difficulty_offset: 0.001
  ability_mean: 0.617
  ability_sd: 0.661
  ability_grid: 401
  asks_when_higher: ai
  unasked_trials: ignored
  difficulty_from: magnitude
  advice_use: follow
  use_bias: 1.0
  use_confidence: -1.0
  use_belief: 1.0
  adviser:
    scale: 0.1455
    accuracy: null
    with_coherence: rises
    bad_spell: never
    bad_spell_trials: 10
    bad_spell_accuracy: 0.5
power:
  effect: cost
  size: 0.04
  design: between
  stability: 0.8
  test: auto
  alpha: 0.05
  participants:
  - 4
  trials:
  - 20
  studies: 2
  model: softmax
  posterior: null
  people:
    typical: {}
    cost_sd: 0.06
    spread: 0.75
  sampler:
    engine: fast
    chains: 2
    tune: 150
    draws: 250
    target_accept: 0.8
    second_try: 0
fit:
  percept_nodes: 16
