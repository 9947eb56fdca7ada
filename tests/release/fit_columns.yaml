# The tables of `whodecides fit` in version 0.1.0.
comparison: model elpd se difference difference_se difference_low difference_high worse trials trusted p_loo
forecast: model elpd se difference difference_se difference_low difference_high worse trials trusted
parameters: model participant condition parameter mean median low high
population: model parameter quantity scale mean median low high learned
effects: model parameter condition against mean median low high above_zero
beliefs: model participant trial choice probability elpd lppd pareto_k ai_mean ai_bound own_bound
predictive: model statistic level observed mean low high inside
diagnostics: model fitted_to draws rhat ess_bulk ess_tail divergences trials max_pareto_k high_pareto_k trusted problems
plan: model why_not trials cells
ranking: model elpd difference
people: model participant parameter median
runs: model statistic level observed mean low high
description/metrics: metric by level events trials participants rate low high denominator
description/participants: participant trials asks ask_rate own_accuracy ai_accuracy team_accuracy
description/raster: rank position asked
