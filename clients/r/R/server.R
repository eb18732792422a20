# Runs jobs on a server. A `run` is an environment with what one call has sent and made there.

tries <- 20
leaving_timeout <- 10 # seconds

# The key lets a request be sent again without making a second thing. It leaves the user's random
# numbers alone, and differs although the seed is set.
post_headers <- function(content_type) {
  key <- paste(basename(tempfile("")), format(Sys.time(), "%s%OS6"), sep = "-")
  list(`Content-Type` = content_type, `Idempotency-Key` = key)
}

insist <- function(run, job, ...) {
  for (attempt in seq_len(tries - 1)) {
    reply <- tryCatch(run$send(...), taxashift_unavailable = identity)
    if (!inherits(reply, "taxashift_unavailable")) {
      return(reply)
    }
    run$progress$show(job, 0, conditionMessage(reply))
    Sys.sleep(reply$pause)
  }
  run$send(...)
}

send_upload <- function(run, upload) {
  path <- upload[["path"]]
  if (is.null(path)) {
    folder <- private_folder()
    on.exit(unlink(folder, recursive = TRUE))
    path <- file.path(folder, upload$name)
    write_upload(upload, path, compress = TRUE)
  }
  sizes <- c(file.size(path), run$upload_limit)
  if (sizes[1] > sizes[2]) {
    sizes <- formatC(sizes, format = "f", digits = 0, big.mark = ",", decimal.mark = ".")
    fail(upload$name, " has ", sizes[1], " bytes, and the server takes ", sizes[2], ".")
  }
  run$progress$show("import", 0, paste("sending", upload$name))
  route <- paste0("/files?name=", curl::curl_escape(upload$name))
  headers <- post_headers("application/octet-stream")
  id <- insist(run, "import", "POST", route, read_bytes(path), headers)[["id"]]
  run$made <- c(run$made, paste0("/files/", id))
  id
}

# Returns the `result`, and the `id` of the dataset that it made or else of the job.
finish_job <- function(run, spec) {
  type <- spec[["type"]]
  body <- to_json(run$resolve(spec))
  run$submission <- list(body = body, headers = post_headers("application/json"))
  job <- insist(run, type, "POST", "/jobs", body, run$submission$headers)
  path <- paste0("/jobs/", job[["id"]])
  run$made <- c(run$made, path)
  while (job[["status"]] %in% c("queued", "running")) {
    queued <- if (job[["status"]] == "queued") "waiting for its turn"
    run$progress$show(type, job[["progress"]], job[["waiting"]] %||% queued)
    job <- insist(run, type, "GET", paste0(path, "?wait=1"))
  }
  if (job[["status"]] != "succeeded") {
    refuse(job[["error"]] %||% list(detail = "The job was cancelled on the server."))
  }
  result <- insist(run, type, "GET", paste0(path, "/result"))
  run$made <- c(run$made, sprintf("/datasets/%s", result[["dataset"]]))
  list(result = result, id = result[["dataset"]] %||% job[["id"]])
}

send_on_leaving <- function(run, ...) {
  tryCatch(run$send(..., timeout = leaving_timeout), taxashift_error = function(error) NULL)
}

# Submitting again gives the job's id, even if the first reply never came.
cancel_run <- function(run) {
  last <- run$submission
  job <- if (!is.null(last)) send_on_leaving(run, "POST", "/jobs", last$body, last$headers)
  if (!is.null(job)) {
    send_on_leaving(run, "POST", paste0("/jobs/", job[["id"]], "/cancel"))
  }
}

undo_run <- function(run) {
  for (path in rev(run$made)) {
    send_on_leaving(run, "DELETE", path)
  }
}

run_on_server <- function(run, spec) {
  notices <- list()
  run$resolve <- new_resolver(function(value) {
    if (is_upload(value)) {
      return(send_upload(run, value))
    }
    outcome <- finish_job(run, value$spec)
    notices <<- c(notices, outcome$result[["notices"]])
    outcome$id
  })
  leave <- cancel_run
  on.exit(leave(run))
  outcome <- tryCatch(finish_job(run, spec), taxashift_error = function(error) {
    leave <<- if (inherits(error, "taxashift_unavailable")) cancel_run else undo_run
    stop(error)
  })
  on.exit()
  c(outcome, list(import_notices = notices))
}

server_runner <- function(url, token) {
  connection <- new_connection(url, token)
  me <- connection$send("GET", "/me")
  contract <- cached_contract(
    paste(connection$url, me[["version"]]), function() connection$send("GET", "/openapi.json")
  )
  run <- function(spec, progress) {
    limit <- as.numeric(me[["limits"]][["upload_bytes"]])
    state <- list(send = connection$send, upload_limit = limit, progress = progress)
    run_on_server(list2env(state), spec)
  }
  list(url = connection$url, contract = contract, run = run)
}
