# Bansal et al. (2021). The advice came first, so there is no answer of one's own.
version: 2
participant: participant
trial: {row_order: true}
item: questionId
asked: {constant: 1}
advice: pred
truth: y
final: choice
