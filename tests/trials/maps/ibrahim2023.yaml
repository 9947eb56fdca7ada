# Ibrahim et al. (2023). Treatment 0 saw no AI, though its score is filled in.
version: 2
participant: session_id
trial: task_order
item: defendant_id
asked: {from: treatment, values: {2: 1, 3: 1, 4: 1, 5: 1}}
forced: {constant: 1}
other: {condition: treatment}
advice: ra_score
final: participant_score
truth: actual_outcome
answers: estimates
feedback: {constant: 0}
join_rows: true  # three rows occur twice
