\name{fit_model}
\alias{fit_model}
\alias{evaluate_model}
\alias{forecast_taxa}
\alias{compare_scenarios}
\title{Forecasts and scenarios}
\description{
\tabular{lll}{
\code{fit_model} \tab job \code{fit} \tab Trains a model. \cr
\code{evaluate_model} \tab \code{evaluate} \tab How good are its forecasts? \cr
\code{forecast_taxa} \tab \code{forecast} \tab What comes next for each subject? \cr
\code{compare_scenarios} \tab \code{counterfactual} \tab What would happen under each of the \code{scenarios}?
}

Only a server keeps a model. The program trains the same one again for each use.
}
\usage{
fit_model(data = NULL, samples = NULL, ...)
evaluate_model(data = NULL, samples = NULL, ...)
forecast_taxa(fit, ...)
compare_scenarios(fit, ...)
}
\arguments{
\item{data, samples}{As in \code{\link{select_taxa}}.}
\item{fit}{A result of \code{fit_model}, or a study for the default model.}
\item{...}{The job's \link[=job_fields]{fields}. See also \link{taxashift}.}
}
\value{
A \link[=taxashift_result]{result}. That of \code{evaluate_model} has \code{methods} and \code{errors},
that of \code{forecast_taxa} has \code{forecasts}, with a row per subject, time and taxon, and that of
\code{compare_scenarios} has \code{trajectories} and \code{differences}.
}
\examples{
\dontshow{if (nzchar(Sys.which("taxashift"))) withAutoprint(\{}
fit <- fit_model(simulate_study(taxa = 30))
head(forecast_taxa(fit, horizon = 2)$forecasts)
\dontshow{\})}
}
