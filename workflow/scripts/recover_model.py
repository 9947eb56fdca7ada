import json

from whodecides.jobs.context import workflow_job
from whodecides._support.files import write_text
from whodecides._support.streams import stream
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.model_files import load_model
from whodecides.planning.cohorts import usual_cohort
from whodecides.planning.recovery import recover
from whodecides.planning.settings import RecoverySettings

with workflow_job() as job:
    generating, fitted = (load_model(entry, job.params.response) for entry in job.params.models)
    advice, settings = AdviceSettings(**job.params.advice), RecoverySettings(**job.params.recovery)
    study, seed = int(job.wildcards.study), job.params.seed
    rng = stream(seed, "recovery", generating.name, study, "population")
    cohort = usual_cohort(generating, advice, settings.people, rng)
    found = recover(cohort, study, fitted, advice, settings.sampler, job.params.percept_nodes, seed)
    tables = {name: table.to_dict("list") for name, table in vars(found).items()}
    names = {"generating": generating.name, "study": study, "fitted": fitted.name}
    write_text(job.output[0], json.dumps(names | tables))
