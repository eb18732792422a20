# Finds the taxa that an intervention moved, in a phyloseq object. Needs httr and jsonlite.
#
#   source("select_taxa.R")
#   Sys.setenv(TAXASHIFT_TOKEN = "...")
#   result <- select_taxa(physeq, "Animal", subject = "mouse", time = "day")
#   subset(result$taxa, selected)

taxashift_explain <- function(problem) {
  if (is.null(problem$errors)) problem$detail else paste(problem$errors$message, collapse = "\n")
}

taxashift_call <- function(verb, path, ...) {
  server <- sub("/$", "", Sys.getenv("TAXASHIFT_URL", "http://127.0.0.1:8080"))
  token <- httr::add_headers(Authorization = paste("Bearer", Sys.getenv("TAXASHIFT_TOKEN")))
  reply <- httr::VERB(verb, paste0(server, "/api/v1", path), token, ...)
  body <- jsonlite::fromJSON(httr::content(reply, "text", encoding = "UTF-8"))
  if (httr::http_error(reply)) stop(taxashift_explain(body), call. = FALSE)
  body
}

taxashift_post <- function(path, request) {
  json <- jsonlite::toJSON(request, auto_unbox = TRUE, digits = NA, null = "null")
  taxashift_call("POST", path, body = json, httr::content_type_json())
}

taxashift_upload <- function(table, name) {
  path <- tempfile()
  on.exit(unlink(path))
  utils::write.csv(table, path, fileEncoding = "UTF-8")
  body <- httr::upload_file(path, "application/octet-stream")
  taxashift_call("POST", "/files", query = list(name = name), body = body)$id
}

taxashift_run <- function(spec) {
  job <- taxashift_post("/jobs", spec)
  while (job$status %in% c("queued", "running")) {
    job <- taxashift_call("GET", paste0("/jobs/", job$id), query = list(wait = 30))
  }
  if (job$status == "cancelled") stop("The job was cancelled.", call. = FALSE)
  if (job$status == "failed") stop(taxashift_explain(job$error), call. = FALSE)
  taxashift_call("GET", paste0("/jobs/", job$id, "/result"))
}

# `intervention`, `subject` and `time` name columns of the sample data. Further arguments go into
# the job's spec, as in fdr = 0.1.
select_taxa <- function(physeq, intervention, subject = "subject", time = "time", ...) {
  request <- list(
    name = substr(deparse1(substitute(physeq)), 1, 200),
    abundance = taxashift_upload(as(phyloseq::otu_table(physeq), "matrix"), "counts.csv"),
    orientation = if (phyloseq::taxa_are_rows(physeq)) "samples_in_columns" else "samples_in_rows",
    samples = taxashift_upload(as(phyloseq::sample_data(physeq), "data.frame"), "samples.csv"),
    columns = list(subject = subject, time = time),
    interventions = list(intervention)
  )
  taxonomy <- phyloseq::tax_table(physeq, errorIfNULL = FALSE)
  if (!is.null(taxonomy)) {
    request$taxonomy <- taxashift_upload(as(taxonomy, "matrix"), "taxonomy.csv")
  }
  dataset <- taxashift_post("/datasets", request)
  treated <- stats::setNames(list(1), intervention)
  result <- taxashift_run(list(type = "select", dataset = dataset$id, treated = treated, ...))
  for (notice in c(dataset$notices$message, result$notices$message)) message("note: ", notice)
  result
}
