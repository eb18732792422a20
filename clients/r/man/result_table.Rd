\name{result_table}
\alias{result_table}
\alias{taxashift_result}
\alias{print.taxashift_result}
\title{Results}
\description{
A result is a list with the fields of the API's result, and \code{import_notices}. Printing it shows
the finding and the notices. It holds no token, so you can save and share it. Without a server, an
imported study and a fit also hold their data.

Lists of rows are data frames, also within a column of another. \code{result_table} stacks those.
}
\usage{
result_table(result, outer, inner)
}
\arguments{
\item{result}{A result.}
\item{outer}{The name of one of its data frames, such as \code{"contrasts"}.}
\item{inner}{A column of that one which holds data frames, such as \code{"taxa"}.}
}
\value{A data frame. Its first column is the outer frame's first, and tells the parts apart.}
\examples{
\dontshow{if (nzchar(Sys.which("taxashift"))) withAutoprint(\{}
result <- analyse_community(simulate_study(taxa = 30))
head(result_table(result, "outcomes", "effects"))
\dontshow{\})}
}
