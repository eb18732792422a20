# Arguments as the JSON that the schema asks for. R cannot tell one value from a list of one, or an
# empty list from an empty object, so the schema does.

check_names <- function(names, where) {
  if (anyNA(names) || !all(nzchar(names)) || anyDuplicated(names)) {
    fail("Each value in ", where, " needs a name of its own.")
  }
}

# Date-times count as their own clocks show them, so those of one call must share a zone.
check_zone <- function(values, where, call) {
  zone <- c(attr(values, "tzone"), "")[1]
  if (nzchar(zone) && any(format(values, "%T") != "00:00:00", na.rm = TRUE)) {
    call$zone <- call$zone %||% c(zone, where)
    if (call$zone[1] != zone) {
      fail(
        call$zone[2], " is in the time zone ", call$zone[1], ", and ", where, " in ", zone,
        ". Bring them to the study's zone, as with lubridate::with_tz."
      )
    }
  }
}

as_plain <- function(value, path, call) {
  if (inherits(value, c("difftime", "units", "Period", "Duration"))) {
    fail(path, " is a duration. Give it as a number in the study's unit of time.")
  }
  if (inherits(value, "POSIXt")) {
    check_zone(value, path, call)
    return(sub("T00:00:00", "", format(value, "%Y-%m-%dT%H:%M:%S")))
  }
  if (inherits(value, c("factor", "Date", "integer64"))) {
    return(structure(as.character(value), names = names(value)))
  }
  if (!is.atomic(value) && !is.list(value)) {
    fail(path, " cannot be a ", class(value)[1], ".")
  }
  value
}

# Ids and labels that look like numbers are text all the same.
needs_text <- function(value, schema) {
  own <- if (is.logical(value)) "boolean" else c("number", "integer")
  allows(schema, "string") && (!allows(schema, own) || abs(value) >= 1e15)
}

encode_scalar <- function(value, schema, path) {
  if (is.na(value) || is.infinite(value)) {
    fail(path, " is ", value, ". Give a value, or NULL where the field allows that.")
  }
  if (is.character(value)) {
    return(as_utf8(as.vector(value)))
  }
  value <- as.vector(value)
  if (!needs_text(value, schema)) {
    return(value)
  }
  format(value, digits = 15, scientific = FALSE, decimal.mark = ".")
}

encode_object <- function(value, schema, path, call) {
  keys <- as_utf8(as.character(names(value)))
  check_names(keys, path)
  members <- lapply(seq_along(keys), function(k) {
    encode(value[[k]], member_of(schema, keys[k]), paste0(path, "$", keys[k]), call)
  })
  structure(members, names = keys)
}

encode_array <- function(value, schema, path, call) {
  items <- items_of(schema)
  if (!is.null(names(value)) && is.list(value) && allows(items, "object")) {
    value <- list(value)
  }
  paths <- sprintf("%s[[%d]]", path, seq_along(value))
  lapply(seq_along(value), function(k) encode(value[[k]], items, paths[k], call))
}

is_meant_as_object <- function(value, schema) {
  named <- !is.null(names(value)) || identical(value, list())
  named && (allows(schema, "object") || (is.list(value) && !allows(schema, "array")))
}

is_meant_as_scalar <- function(value, schema) {
  stands_alone <- allows(schema, "string", if (is.numeric(value)) c("number", "integer"))
  is.atomic(value) && length(value) == 1 &&
    (!allows(schema, "array") || (stands_alone && !inherits(value, "AsIs")))
}

# As in a result, NA is null, or a field that is left out where null is not allowed.
frame_rows <- function(frame, schema) {
  nullable <- vapply(names(frame), function(name) allows(member_of(schema, name), "null"), NA)
  lapply(seq_len(nrow(frame)), function(k) {
    row <- lapply(frame, `[[`, k)
    lacking <- is.na(row) | vapply(row, is.null, NA)
    replace(row, lacking, list(NULL))[!lacking | nullable]
  })
}

encode <- function(value, schema, path, call) {
  if (is.null(value)) {
    return(NULL)
  }
  if (is.data.frame(value)) {
    return(encode_array(frame_rows(value, items_of(schema)), schema, path, call))
  }
  value <- as_plain(value, path, call)
  if (is.character(value) && is.null(names(value)) && takes_names(schema)) {
    value <- structure(rep(list(list()), length(value)), names = value)
  }
  if (is_meant_as_object(value, schema)) {
    encode_object(value, schema, path, call)
  } else if (is_meant_as_scalar(value, schema)) {
    encode_scalar(value, schema, path)
  } else {
    encode_array(value, schema, path, call)
  }
}
