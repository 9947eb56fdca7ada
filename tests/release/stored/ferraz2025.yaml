# Ferraz et al., doi:10.1016/j.chbr.2024.100578: delegating a choice to an algorithm.
# For the rounds in https://github.com/vferraz/algorithm_aversion_ML_analysis
version: 1
participant: participant_code
trial: round_number
asked: {from: delegation, values: {1: 1, 2: 0}}
# The payoff is the outcome of whoever chose.
final_correct: payoff_round
advice_correct: {from: payoff_round, where: {delegation: 1}}
