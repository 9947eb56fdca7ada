# Hu, Luo & Fleming (2019), doi:10.1016/j.cognition.2019.104012, experiment 3: asking for a hint.
# For the trials in https://github.com/XiaoHuPsy/HuLuoFleming, in the authors' order of rows.
version: 2
participant: id
trial: {row_order: true}
item: cue
forced: {from: test, values: {forced: 1, free: 0}}
asked: ask  # empty on forced trials, which gave no hint
final_correct: recall
difficulty: {from: difficulty, levels: [easy, difficult]}
feedback: {constant: 0}  # not documented, so no belief is updated from outcomes
