# Faults and notices, with their remedies as arguments.

most_remedies <- 8

# The error has no call, since that may spell out a token.
fail <- function(..., faults = list(), remedies = list()) {
  # R cuts a longer message short, and its remedies come last.
  before <- options(warning.length = 8170)
  on.exit(options(before))
  stop(errorCondition(paste0(...), faults = faults, remedies = remedies, class = "taxashift_error"))
}

refuse <- function(problem) fail(problem[["detail"]], faults = problem[["errors"]] %||% list())

# JSON as one would write it in a call.
as_argument <- function(value) {
  if (!is.list(value)) {
    return(if (is.numeric(value)) as.numeric(value) else value)
  }
  items <- lapply(value, as_argument)
  if (length(items) == 0) {
    return(if (is_object(value)) list() else character())
  }
  kinds <- unique(vapply(items, typeof, ""))
  # A bare number would be a dose, where a list of one is a dose for one step.
  plain <- c("character", if (length(items) > 1) "double")
  if (!is_object(value) && isTRUE(kinds %in% plain)) unlist(items) else items
}

as_code <- function(value) paste(trimws(deparse(value, width.cutoff = 500)), collapse = " ")

# The steps of a path such as interventions[0].level, and the schema at its end.
follow <- function(path, schema) {
  steps <- list()
  while (nzchar(path)) {
    # The user's own names may hold dots.
    step <- if (is_map(schema)) path else regmatches(path, regexpr("^\\[[0-9]+]|^.[^.[]*", path))
    path <- sub("^[.]", "", substring(path, nchar(step) + 1))
    indexed <- !is_map(schema) && startsWith(step, "[")
    schema <- if (indexed) items_of(schema) else member_of(schema, step)
    steps <- c(steps, if (indexed) as.integer(gsub("[][]", "", step)) + 1L else step)
  }
  list(steps = steps, schema = schema)
}

with_value <- function(given, steps, value, in_list = FALSE) {
  if (length(steps) == 0) {
    return(value)
  }
  step <- steps[[1]]
  if (!is.list(given)) {
    # An intervention that is only a name is that of its column.
    given <- if (in_list) list(column = given) else list()
  }
  with_member(given, step, with_value(given[[step]], steps[-1], value, is.numeric(step)))
}

# Each keeps what the call already gave for the same argument.
remedies_of <- function(diagnostic, call) {
  schema <- job_schema(call$contract, c(call$job, "import"))
  found <- lapply(diagnostic[["remedies"]], function(remedy) {
    place <- follow(remedy[["field"]], schema)
    value <- remedy[["value"]]
    # A text for a map is one of its keys, whose value only the user knows.
    if (!is_map(place$schema) || !is.character(value) || takes_names(place$schema)) {
      as_argument(with_value(call$given, place$steps, value)[place$steps[[1]]])
    }
  })
  Filter(Negate(is.null), found)
}

describe <- function(diagnostic, remedies) {
  message <- diagnostic[["message"]]
  place <- diagnostic[["file"]] %||% if (length(remedies) == 0) diagnostic[["field"]]
  if (!is.null(place) && !grepl(place, message, fixed = TRUE)) {
    message <- paste0(place, ": ", message)
  }
  tries <- vapply(utils::head(remedies, most_remedies), function(remedy) {
    paste(names(remedy), "=", as_code(remedy[[1]]))
  }, "")
  if (length(remedies) > most_remedies) {
    tries <- c(tries, paste("one of", length(remedies) - most_remedies, "more"))
  }
  leads <- ifelse(seq_along(tries) == 1, "  Try", "   or")
  paste(c(message, paste(leads, tries)), collapse = "\n")
}

explain <- function(error, call) {
  remedies <- lapply(error$faults, remedies_of, call)
  lines <- unlist(Map(describe, error$faults, remedies)) %||% conditionMessage(error)
  fail(
    paste(lines, collapse = "\n"),
    faults = error$faults, remedies = unlist(remedies, recursive = FALSE) %||% list()
  )
}
