# Lu & Yin (2021), doi:10.1145/3411764.3445562, experiment 2: advice always shown, no feedback.
# For the predictions in https://github.com/ZhuoranLu/Trustworthy-ML
version: 2
participant: workerId
trial: taskId
item: globalId
asked: {constant: 1}
feedback: {constant: 0}
truth: decision
initial: selfPrediction
advice: prediction
final: finalPrediction
