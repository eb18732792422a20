\name{import_study}
\alias{import_study}
\title{Read and check a study}
\description{
Imports a study once, for several questions. Where the tables leave a doubt that would change an
answer, the error is a question, and lists the arguments that answer it.
}
\usage{
import_study(data, samples = NULL, ...)
}
\arguments{
\item{data}{A phyloseq object, SummarizedExperiment or TreeSummarizedExperiment, which brings its own
samples, taxonomy and tree. Or the abundances alone, with the taxa in rows or in columns: a matrix,
which may be sparse, a data frame, or the path of a file.}
\item{samples}{A data frame or a path, with each sample's subject, time and treatment. Samples are
matched by their ids, in the row names or in a column, and never by position.}
\item{...}{More tables or paths: \code{subjects}, \code{taxonomy}, \code{loads}, \code{schedule} and
\code{measurements}. A \code{tree}, as a \code{phylo} object, Newick text or a path. How to read them:
\code{interventions}, \code{columns} and the rest of \code{job_fields("import")}. See also
\link{taxashift}.}
}
\details{
A factor is a label even if it holds numbers. Date-times count as their own clock shows them, and a
\code{difftime} in its unit. Fractions in metadata and arguments keep 15 digits, as in
\code{\link{write.csv}}.

Of an experiment's assays, the only one of whole numbers is read. \code{sheets = list(abundance = "name")}
chooses another. The whole object goes to a server, but for an experiment's \code{metadata}.

Without a server, the result holds the objects and paths, and each job reads them again.
}
\value{A \link[=taxashift_result]{result} with the study's \code{facts}. It is \code{data} for the other
functions.}
\examples{
\dontshow{if (nzchar(Sys.which("taxashift"))) withAutoprint(\{}
samples <- expand.grid(day = c(0, 7, 14), mouse = 1:8)
samples$diet <- ifelse(samples$mouse > 4, "inulin", "chow")
rownames(samples) <- paste0("s", 1:24)
counts <- matrix(rpois(24 * 30, 50), 24, dimnames = list(rownames(samples), paste0("otu", 1:30)))
import_study(counts, samples, interventions = list(column = "diet", level = "inulin", after = 0))
\dontshow{\})}
}
