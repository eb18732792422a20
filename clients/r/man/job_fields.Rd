\name{job_fields}
\alias{job_fields}
\title{List a job's fields}
\description{
Asks the program or the server which fields a job takes. A field within another, such as
\code{prepare.rank}, is given as \code{prepare = list(rank = "genus")}.
}
\usage{
job_fields(job, ...)
}
\arguments{
\item{job}{The job's name, such as \code{"select"} or \code{"import"}.}
\item{...}{\code{server} and \code{token}, as in \link{taxashift}.}
}
\value{A data frame with each \code{field}, its \code{default} and its \code{description}.}
\examples{
\dontshow{if (nzchar(Sys.which("taxashift"))) withAutoprint(\{}
job_fields("select")[c("field", "default")]
\dontshow{\})}
}
