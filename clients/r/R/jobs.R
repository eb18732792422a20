# A function per job.

import_study <- function(data, samples = NULL, ...) {
  run_on_study(new_call("import", list(...)), data, samples)
}

select_taxa <- function(data = NULL, samples = NULL, ...) {
  run_on_study(new_call("select", list(...)), data, samples)
}

compare_arms <- function(data = NULL, samples = NULL, ...) {
  run_on_study(new_call("compare", list(...)), data, samples)
}

analyse_community <- function(data = NULL, samples = NULL, ...) {
  run_on_study(new_call("community", list(...)), data, samples)
}

analyse_host <- function(data = NULL, samples = NULL, ...) {
  run_on_study(new_call("host", list(...)), data, samples)
}

check_sensitivity <- function(data = NULL, samples = NULL, ...) {
  run_on_study(new_call("sensitivity", list(...)), data, samples)
}

infer_network <- function(data = NULL, samples = NULL, ...) {
  run_on_study(new_call("network", list(...)), data, samples)
}

evaluate_model <- function(data = NULL, samples = NULL, ...) {
  run_on_study(new_call("evaluate", list(...)), data, samples)
}

fit_model <- function(data = NULL, samples = NULL, ...) {
  run_on_study(new_call("fit", list(...)), data, samples)
}

forecast_taxa <- function(fit, ...) {
  result <- run_alone(new_call("forecast", list(...)), list(fit = fit))
  series <- result[["series"]]
  times <- unlist(series$times)
  taxa <- length(result[["taxa"]])
  result$forecasts <- data.frame(
    subject = rep(series$subject, taxa * lengths(series$times)),
    time = rep(times, each = taxa),
    taxon = rep(result[["taxa"]], length(times)),
    label = rep(result[["labels"]], length(times)),
    lapply(series[c("mean", "lower", "upper")], function(parts) unlist(lapply(parts, t)))
  )
  result
}

compare_scenarios <- function(fit, ...) {
  run_alone(new_call("counterfactual", list(...)), list(fit = fit))
}

plan_study <- function(...) run_alone(new_call("power", list(...)))

simulate_study <- function(...) run_alone(new_call("simulate", list(...)))

simulate_network <- function(...) run_alone(new_call("simulate_network", list(...)))

job_fields <- function(job, ...) describe_fields(new_call(job, list(...))$schema)
