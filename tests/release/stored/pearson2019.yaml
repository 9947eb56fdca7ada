# Pearson (2019), experiment 1: baggage screening with an optional automated aid (AWD).
# For exp1.csv from https://github.com/carljpearson/Dissertation-Data
version: 1
participant: id
order: [block, trial_order]  # the file is sorted by image
# Taking the aid's decision and paying to see its recommendation both count as asking.
asked: {from: dec_og, contains: AWD}
final_correct: acc  # the person's own only where they did not ask
advice_correct: auto.correct  # filled on every trial, and ignored where it was not seen
difficulty: {from: pilot.acc, reverse: [0, 1]}  # the file gives the item's ease
feedback: {constant: 1}
