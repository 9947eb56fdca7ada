# Corvelo Benz et al., Human-Alignment Influences the Utility of AI-assisted Decision Making.
# The games of https://github.com/Networks-Learning/human-alignment-study (ODC-BY), with two added
# columns: `included`, for the authors' sample, and `best_guess`, the likelier colour.
version: 2
keep: {included: 1, game_id: {above: -1}}  # a negative game is an attention test
participant: participant_id
order: trial_id
item: game_id
asked: {constant: 1}
feedback: {constant: 0}  # the likelier colour is not what a person is shown
truth: best_guess
initial: initial_decision
final: final_decision
# Each rating is the chance of red, from 0 to 100.
advice: {from: AI_conf, cut: {at: 50, below: Black, above: Red}}
confidence: {from: human_conf, fold: 50}
advice_confidence: {from: AI_conf, fold: 50}
final_confidence: {from: human_AI_conf, fold: 50}
