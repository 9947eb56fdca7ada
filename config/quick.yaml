# A small run of everything, to try the workflow. Too small for its verdicts to mean much.
version: 1
