\name{select_taxa}
\alias{select_taxa}
\alias{compare_arms}
\alias{analyse_community}
\alias{analyse_host}
\alias{check_sensitivity}
\alias{infer_network}
\title{Ask what an intervention did}
\description{
\tabular{lll}{
\code{select_taxa} \tab job \code{select} \tab Which taxa responded, and when? \cr
\code{compare_arms} \tab \code{compare} \tab Which differ among several arms, each set against \code{control}? \cr
\code{analyse_community} \tab \code{community} \tab Did the community as a whole respond? \cr
\code{analyse_host} \tab \code{host} \tab Did the hosts respond, and with which taxa? \cr
\code{check_sensitivity} \tab \code{sensitivity} \tab Does a selection survive the settings in \code{vary}? \cr
\code{infer_network} \tab \code{network} \tab Whose abundance precedes whose change?
}
}
\usage{
select_taxa(data = NULL, samples = NULL, ...)
compare_arms(data = NULL, samples = NULL, ...)
analyse_community(data = NULL, samples = NULL, ...)
analyse_host(data = NULL, samples = NULL, ...)
check_sensitivity(data = NULL, samples = NULL, ...)
infer_network(data = NULL, samples = NULL, ...)
}
\arguments{
\item{data}{A study from \code{\link{import_study}} or \code{\link{simulate_study}}, or what
\code{import_study} takes. For a study that is on the server, give its id as \code{dataset} instead.}
\item{samples}{As in \code{import_study}.}
\item{...}{The job's \link[=job_fields]{fields}, such as \code{treated}, \code{fdr}, \code{prepare} or
\code{distance}, and the arguments of \code{import_study}. \code{measurements} is a table while the call
imports, and for a study that is already imported the names of those to analyse. See also
\link{taxashift}.}
}
\value{
A \link[=taxashift_result]{result}, whose main data frames are:

\tabular{ll}{
\code{select_taxa} \tab \code{taxa}, and their \code{effects} at each time \cr
\code{compare_arms} \tab \code{taxa} across the arms, and \code{contrasts} with each arm's own \cr
\code{analyse_community} \tab \code{separation}, \code{outcomes} such as diversity, and \code{samples} \cr
\code{analyse_host} \tab \code{outcomes} and \code{associations} \cr
\code{check_sensitivity} \tab \code{variants} and \code{taxa} \cr
\code{infer_network} \tab \code{links}
}
}
\examples{
\dontshow{if (nzchar(Sys.which("taxashift"))) withAutoprint(\{}
result <- select_taxa(simulate_study(taxa = 30), fdr = 0.1)
result
subset(result$taxa, selected, c(taxon, direction, log2_fold_change, q))
\dontshow{\})}
}
