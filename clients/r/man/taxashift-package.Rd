\name{taxashift-package}
\alias{taxashift-package}
\alias{taxashift}
\docType{package}
\title{Find which taxa an intervention moved, when, and in which hosts}
\description{
There is a function per job. Each returns a \link[=taxashift_result]{result}, or stops with an error
that says what to change. The statistics are those of the program \command{taxashift}.

\tabular{ll}{
\code{\link{import_study}} \tab reads and checks a study \cr
\code{\link{select_taxa}} and its neighbours \tab answer questions about it \cr
\code{\link{fit_model}} \tab trains a model, for forecasts and scenarios \cr
\code{\link{plan_study}} \tab plans or simulates a study
}
}
\section{Arguments}{
The arguments in \code{...} are the job's fields in the API, which \code{\link{job_fields}} lists with
their defaults. One that you leave out takes its default. \code{NULL} is the API's null, so
\code{group = NULL} says that there are no cages. \code{NA} is refused.

A named list or vector is an object, and any other is an array. A single value may stand for an array
of one, and \code{treated = "Animal"} for that intervention as the study gave it.
}
\section{Where a job runs}{
By default, in the program, from the \env{PATH} or from \env{TAXASHIFT_PROGRAM}. Every function also
takes these arguments:

\describe{
\item{\code{server}}{The address of a server, or \code{NULL} for the program. The default is
\env{TAXASHIFT_URL}.}
\item{\code{token}}{Your token for it. The default is \env{TAXASHIFT_TOKEN}, which you can set in
\file{~/.Renviron}, so that no script holds it.}
\item{\code{workers}}{How many cores the program may use. A server decides for itself.}
\item{\code{quiet}}{\code{TRUE} gives no messages of progress or of warnings.}
}

An interrupt cancels the job. A server keeps studies and results, but nothing of a call that it refuses.
}
\section{Errors}{
An error has the class \code{taxashift_error}. Its \code{faults} each have a \code{code} and a
\code{message}. Its \code{remedies} are lists of arguments that would mend a fault, such as
\code{list(group = "cage")}.
}
\keyword{package}
