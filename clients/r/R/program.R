# Runs jobs with `taxashift run`.

find_program <- function() {
  name <- Sys.getenv("TAXASHIFT_PROGRAM")
  name <- if (nzchar(name)) path.expand(name) else "taxashift"
  # Sys.which starts a shell, which a path does not need.
  path <- if (name != basename(name)) name else Sys.which(name)
  if (!utils::file_test("-f", path) || !utils::file_test("-x", path)) {
    fail(
      "The program ", name, " was not found. Put it on the PATH or in TAXASHIFT_PROGRAM, or give ",
      "the address of a server in TAXASHIFT_URL."
    )
  }
  normalizePath(path)
}

# processx draws random numbers, which would shift those of the user's script.
program_document <- function(program) {
  reply <- withr::with_preserve_seed(
    processx::run(program, "openapi", error_on_status = FALSE, encoding = "UTF-8")
  )
  if (reply$status != 0) {
    reason <- sub("\n.*", "", reply$stderr)
    fail(program, " does not work as taxashift 0.3.0 or later does. ", reason)
  }
  from_json(reply$stdout)
}

write_spec <- function(spec, folder) {
  resolve <- new_resolver(function(value) {
    if (!is_upload(value)) {
      return(resolve(value$spec))
    }
    if (!is.null(value[["path"]])) {
      return(as_utf8(value[["path"]]))
    }
    name <- utils::tail(make.unique(c(dir(folder), value$name), sep = "-"), 1)
    write_upload(value, file.path(folder, name))
    name
  })
  writeBin(to_json(resolve(spec)), file.path(folder, "spec.json"))
}

# Returns the imports' notices.
listen <- function(process, progress) {
  notices <- list()
  rest <- character() # what is no event, such as the report of a crash
  while (process$is_incomplete_error()) {
    process$poll_io(200)
    lines <- process$read_error_lines()
    is_event <- startsWith(lines, "{\"event\"")
    rest <- c(rest, lines[!is_event])
    for (event in lapply(lines[is_event], from_json)) {
      switch(event[["event"]],
        progress = progress$show(event[["type"]], event[["progress"]]),
        notices = notices <- c(notices, event[["notices"]]),
        error = refuse(event[["problem"]])
      )
    }
  }
  status <- process$wait()$get_exit_status()
  if (status != 0) {
    fail("The program ended with status ", status, ". ", paste(rest, collapse = "\n"))
  }
  notices
}

program_runner <- function(workers) {
  program <- find_program()
  run <- function(spec, progress) {
    folder <- private_folder()
    on.exit(unlink(folder, recursive = TRUE))
    write_spec(spec, folder)
    output <- file.path(folder, "result.json")
    process <- withr::with_preserve_seed(processx::process$new(
      program, c("run", "--messages=json", sprintf("--workers=%s", workers), "spec.json"),
      wd = folder, stdout = output, stderr = "|", encoding = "UTF-8"
    ))
    on.exit(process$kill(), add = TRUE, after = FALSE)
    notices <- listen(process, progress)
    list(result = from_json(read_bytes(output)), import_notices = notices)
  }
  key <- paste(program, as.numeric(file.mtime(program)))
  list(url = NULL, contract = cached_contract(key, function() program_document(program)), run = run)
}
