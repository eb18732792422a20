"""Find which taxa an intervention moved, when, and in which hosts.

    result = taxashift.select_taxa(counts, samples, interventions=["Plant", "Animal"],
                                   treated={"Animal": 1})
    print(result)   # the finding and its notices
    result.taxa     # a data frame

There is a function per job. Each returns a `Result`, or raises an `Error` that says what to change.

The study
    A function that takes `data` and `samples` imports them as `import_study` describes, and takes
    its keywords too. To ask several questions, import once and give that result as `data`.

Keywords
    They are the job's fields in the API: `job_fields("select")` lists them with their defaults.
    One that you leave out takes its default, and `None` is the API's null, so `group=None` says
    that there are no cages. A single value may stand for a list of one, and `treated="Animal"`
    for that intervention as the study gave it.

Where a job runs
    By default, in the program `taxashift`, from the PATH or from TAXASHIFT_PROGRAM. Every
    function also takes these keywords:

    server   the address of a server, or None for the program. Default: TAXASHIFT_URL.
    token    your token for it. Default: TAXASHIFT_TOKEN.
    workers  how many cores the program may use. A server decides for itself.
    quiet    True shows no progress and no warnings on standard error.

    An interrupt cancels the job. A server keeps the studies and results of calls that succeed.
"""

from ._diagnostics import Error
from ._jobs import (
    analyse_community,
    analyse_host,
    check_sensitivity,
    compare_arms,
    compare_scenarios,
    evaluate_model,
    fit_model,
    forecast_taxa,
    import_study,
    infer_network,
    job_fields,
    plan_study,
    select_taxa,
    simulate_network,
    simulate_study,
)
from ._result import Result

__all__ = [
    "Error",
    "Result",
    "analyse_community",
    "analyse_host",
    "check_sensitivity",
    "compare_arms",
    "compare_scenarios",
    "evaluate_model",
    "fit_model",
    "forecast_taxa",
    "import_study",
    "infer_network",
    "job_fields",
    "plan_study",
    "select_taxa",
    "simulate_network",
    "simulate_study",
]
