# Jaquiery, Exploring Social Metacognition, the dates study 1.0.1: estimating years.
# For the trials in https://github.com/oxacclab/esmData (CC BY 4.0), with each marker's centre.
version: 2
participant: pid
trial: number
asked: {constant: 1}
answers: estimates
truth: correctAnswer
initial: first_estimate
advice: advisor0advice
final: final_estimate
adviser: advisor0idDescription
