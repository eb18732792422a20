# One call: arguments to a spec, the spec to a runner, and its outcome to a result. A `call` is an
# environment.

run_options <- c("server", "token", "workers", "quiet")
study_fields <- c("dataset", "pilot")

is_result <- function(value) inherits(value, "taxashift_result")

choose_runner <- function(arguments) {
  stated <- "server" %in% names(arguments)
  url <- if (stated) arguments[["server"]] else Sys.getenv("TAXASHIFT_URL")
  if (is.null(url) || identical(url, "")) {
    return(program_runner(arguments[["workers"]]))
  }
  server_runner(url, arguments[["token"]] %||% Sys.getenv("TAXASHIFT_TOKEN"))
}

new_call <- function(job, arguments) {
  check_names(names(arguments) %||% character(length(arguments)), "...")
  runner <- choose_runner(arguments)
  contract <- runner$contract
  if (!job %in% names(contract$jobs)) {
    fail(
      "taxashift ", contract$version, " has no job ", job, ". It has ",
      toString(names(contract$jobs)), "."
    )
  }
  list2env(list(
    job = job, runner = runner, contract = contract, schema = job_schema(contract, job),
    arguments = arguments[setdiff(names(arguments), run_options)],
    quiet = isTRUE(arguments[["quiet"]]), given = list(), inherited_notices = list()
  ))
}

# How another job names a study or a model: by its id on a server, or else by its spec.
reference_to <- function(source, name, call) {
  handle <- attr(source, "handle")
  type <- source[["type"]]
  if (is.null(handle) || (type == "fit" && name != "fit")) {
    fail("The result of a ", type, " job cannot stand for ", name, ".")
  }
  if (!is.null(handle$url) && !identical(handle$url, call$runner$url)) {
    fail("This ", type, " is on the server ", handle$url, ". Give that as server.")
  }
  call$inherited_notices <- c(call$inherited_notices, handle$import_notices)
  if (name == "fit" && type != "fit") list(dataset = handle$reference) else handle$reference
}

is_input <- function(name, value, call) {
  courses <- name == "schedule" && is.list(value) && !is.object(value)
  name %in% call$contract$inputs && !is.null(value) && !courses
}

spec_value <- function(name, job, arguments, call) {
  value <- arguments[[name]]
  if (is_result(value)) {
    return(reference_to(value, name, call))
  }
  if (job == "import" && is_input(name, value, call)) {
    return(as_upload(name, arguments, call))
  }
  if (name %in% study_fields && is_text(value) && is.null(call$runner$url)) {
    value <- text_upload(value, name)[["path"]]
  }
  encoded <- encode(value, member_of(job_schema(call$contract, job), name), name, call)
  call$given <- with_member(call$given, name, encoded)
  encoded
}

make_spec <- function(job, arguments, call) {
  c(list(type = job), sapply(names(arguments), spec_value, job, arguments, call, simplify = FALSE))
}

check_fields <- function(call, known) {
  known <- setdiff(known, c("type", "abundance"))
  for (name in setdiff(names(call$arguments), known)) {
    if (name %in% job_schema(call$contract, "import")$fields && "dataset" %in% call$schema$fields) {
      fail(name, " belongs to the import. Give it to import_study.")
    }
    distances <- utils::adist(name, known)
    fail(
      "The job ", call$job, " has no field ", name, ".",
      if (min(distances) <= 2) paste0(" Did you mean ", known[which.min(distances)], "?"),
      " job_fields(\"", call$job, "\") lists its own, and job_fields(\"import\") those of a study."
    )
  }
}

headline <- function(result) {
  facts <- result[["facts"]]
  if (is.null(facts)) {
    return(result[["summary"]] %||% paste("The result of a", result[["type"]], "job."))
  }
  sprintf(
    "A study of %d subjects, %d samples and %d taxa.",
    facts[["num_subjects"]], facts[["num_samples"]], facts[["num_taxa"]]
  )
}

report_notice <- function(notice, call) {
  severity <- sub("^(.)", "\\U\\1", notice[["severity"]], perl = TRUE)
  line <- paste0(severity, ": ", describe(notice, remedies_of(notice, call)))
  # A script that only takes the tables must hear of these too.
  if (notice[["severity"]] != "note" && !call$quiet) {
    message(line)
  }
  line
}

make_result <- function(call, spec, outcome) {
  result <- outcome$result
  schema <- job_schema(call$contract, call$job, "Result")
  imported <- outcome$import_notices
  imported <- if (length(imported) > 0) imported else call$inherited_notices
  notices <- list(notices = result[["notices"]], import_notices = imported)
  fields <- decoder(schema)(result)
  for (name in names(notices)) {
    fields[[name]] <- decoder(member_of(schema, "notices"))(notices[[name]])
    fields[[name]]$remedies <- I(lapply(notices[[name]], remedies_of, call))
  }
  made <- if ("dataset" %in% schema$fields) {
    list(reference = outcome[["id"]] %||% new_study(spec), import_notices = result[["notices"]])
  } else if (call$job == "fit") {
    list(reference = outcome[["id"]] %||% spec, import_notices = imported)
  }
  lines <- vapply(c(result[["notices"]], imported), report_notice, "", call)
  structure(
    fields,
    class = "taxashift_result", report = c(headline(result), lines),
    handle = if (!is.null(made)) c(made, list(url = call$runner$url))
  )
}

run_spec <- function(call, spec) {
  force(spec)
  progress <- new_progress(call$quiet)
  outcome <- tryCatch(
    tryCatch(call$runner$run(spec, progress), finally = progress$close()),
    taxashift_error = function(error) explain(error, call)
  )
  make_result(call, spec, outcome)
}

run_alone <- function(call, sources = list()) {
  check_fields(call, setdiff(call$schema$fields, names(sources)))
  run_spec(call, make_spec(call$job, c(sources, call$arguments), call))
}

# While a call imports, an argument that both the import and the job know is the import's.
run_on_study <- function(call, data, samples) {
  arguments <- call$arguments <- c(if (!is.null(samples)) list(samples = samples), call$arguments)
  if (is.null(data) && !"dataset" %in% names(arguments)) {
    fail("Give a study or its abundances as the first argument, data.")
  }
  if (is.null(data) || is_result(data)) {
    return(run_alone(call, if (!is.null(data)) list(dataset = data)))
  }
  imports <- job_schema(call$contract, "import")$fields
  check_fields(call, c(imports, setdiff(call$schema$fields, "dataset")))
  imported <- names(arguments) %in% setdiff(imports, if (call$job != "import") "seed")
  request <- follow_row_names(c(list(abundance = data), arguments[imported]))
  spec <- make_spec("import", request, call)
  if (call$job != "import") {
    spec <- c(make_spec(call$job, arguments[!imported], call), list(dataset = new_study(spec)))
  }
  run_spec(call, spec)
}
