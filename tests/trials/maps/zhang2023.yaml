# Zhang (2023). The estimates are the chance given to the advised option, so the advice is 1.
version: 2
participant: participant_id
trial: question_num
asked: {constant: 1}
initial: init_advice_confidence
advice: {constant: 1}
final: advice_confidence
truth: advice_is_correct
answers: estimates
