\name{plan_study}
\alias{plan_study}
\alias{simulate_study}
\alias{simulate_network}
\title{Plan or simulate a study}
\description{
\tabular{lll}{
\code{plan_study} \tab job \code{power} \tab How many subjects does a study need? \cr
\code{simulate_study} \tab \code{simulate} \tab Makes a study with known responders. \cr
\code{simulate_network} \tab \code{simulate_network} \tab Makes one with known links between taxa.
}
}
\usage{
plan_study(...)
simulate_study(...)
simulate_network(...)
}
\arguments{
\item{...}{The job's \link[=job_fields]{fields}. A plan's \code{pilot} may be a result of
\code{\link{import_study}}. See also \link{taxashift}.}
}
\value{
A \link[=taxashift_result]{result}. A plan has \code{subjects_needed} and the \code{curve}. A simulation
has its \code{truth}, and is \code{data} for the other functions.
}
\examples{
\dontshow{if (nzchar(Sys.which("taxashift"))) withAutoprint(\{}
plan_study(subjects = c(10, 20), fold_change = 4, taxa = 30, repeats = 10)$curve
\dontshow{\})}
}
