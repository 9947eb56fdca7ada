# Schulz, Rollwage, Dolan & Fleming (2020), study 1: paying to look again. There is no adviser.
# For S1_TaskData.csv from https://github.com/lionschulz/SchulzFlemingDayan
version: 1
participant: ID
trial: Trial
asked: SeeAgain
own_correct: Correct1st
final_correct: Correct2nd
confidence: Confidence1st
# Trial feedback is not documented, so no belief is updated from outcomes.
feedback: {constant: 0}
other:
  info_cost: InfoCost
