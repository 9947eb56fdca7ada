import pandas as pd

from whodecides.delegation.storage import load_navigator
from whodecides.delegation.study import assess_navigator
from whodecides.files import write_table
from whodecides.jobs.context import workflow_job

with workflow_job() as job:
    rows = [
        {"grid": index // job.params.agents + 1, "agent": index % job.params.agents + 1}
        | assess_navigator(load_navigator(file), job.params.max_steps)
        for index, file in enumerate(job.input)
    ]
    write_table(job.output[0], pd.DataFrame(rows))
