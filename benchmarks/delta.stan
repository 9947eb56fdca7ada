// A four-armed delta rule, laid out as hBayesDM's models are: non-centred, with a loop over trials.
data {
  int<lower=1> N;
  int<lower=1> T;
  array[N, T] int<lower=1, upper=4> choice;
  array[N, T] real outcome;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] sigma;
  vector[N] A_pr;
  vector[N] tau_pr;
}
transformed parameters {
  vector[N] A = inv_logit(mu[1] + sigma[1] * A_pr);
  vector[N] tau = exp(mu[2] + sigma[2] * tau_pr);
}
model {
  mu ~ normal([logit(0.3), 0]', 1.5);
  sigma ~ gamma(2, [2 / 1.0, 2 / 0.7]');
  A_pr ~ std_normal();
  tau_pr ~ std_normal();
  for (i in 1 : N) {
    vector[4] ev = rep_vector(0, 4);
    for (t in 1 : T) {
      choice[i, t] ~ categorical_logit(tau[i] * ev);
      ev[choice[i, t]] += A[i] * (outcome[i, t] - ev[choice[i, t]]);
    }
  }
}
