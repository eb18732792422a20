# Results, with their lists as data frames.

vector_modes <- c(string = "character", boolean = "logical", integer = "integer", number = "double")

# The mode of a vector that holds such values, or NULL if they need a list.
mode_of <- function(schema) {
  types <- setdiff(schema$types, c("null", if (allows(schema, "number")) "integer"))
  if (length(types) == 1 && types %in% names(vector_modes)) vector_modes[[types]]
}

as_vector <- function(values, mode) {
  values[lengths(values) == 0] <- NA
  as.vector(unlist(values, use.names = FALSE), mode)
}

new_frame <- function(columns, rows) {
  structure(columns, class = "data.frame", row.names = .set_row_names(rows))
}

decode_frame <- function(rows, schema) {
  fields <- unique(unlist(unique(lapply(rows, names)))) %||% schema$fields
  columns <- sapply(fields, simplify = FALSE, function(name) {
    values <- lapply(rows, .subset2, name)
    own <- member_of(schema, name)
    mode <- mode_of(own)
    if (is.null(mode)) I(lapply(values, decoder(own))) else as_vector(values, mode)
  })
  new_frame(columns, length(rows))
}

array_decoder <- function(items) {
  mode <- mode_of(items)
  if (!is.null(mode)) {
    return(function(values) as_vector(values, mode))
  }
  decode <- decoder(items)
  holds_numbers <- allows(items_of(items), "number")
  function(values) {
    if (length(items$fields) > 0 && all(vapply(values, is.list, NA))) {
      return(decode_frame(values, items))
    }
    rows <- lapply(values, decode)
    if (holds_numbers && length(unique(lengths(rows))) == 1) do.call(rbind, rows) else rows
  }
}

# A function of the JSON, so that the schema is read once for a whole column.
decoder <- function(schema) {
  delayedAssign("decode_array", array_decoder(items_of(schema)))
  is_number <- allows(schema, "number")
  function(value) {
    if (is_object(value)) {
      Map(function(item, name) decoder(member_of(schema, name))(item), value, names(value))
    } else if (is.list(value)) {
      decode_array(value)
    } else if (is_number && is.integer(value)) {
      as.numeric(value)
    } else {
      value
    }
  }
}

print.taxashift_result <- function(x, ...) {
  tables <- Filter(is.data.frame, x[!endsWith(names(x), "notices")])
  sizes <- sprintf("%s (%d)", names(tables), vapply(tables, nrow, 0L))
  writeLines(c(attr(x, "report"), if (length(tables) > 0) paste("Tables:", toString(sizes))))
  invisible(x)
}

result_table <- function(result, outer, inner) {
  frame <- result[[outer]]
  if (!is.data.frame(frame) || !is.list(frame[[inner]])) {
    fail("This result has no table ", outer, " with tables in a column ", inner, ".")
  }
  parts <- unname(unclass(frame[[inner]]))
  stacked <- do.call(rbind, parts) %||% data.frame()
  key <- names(frame)[1]
  labels <- list(rep(frame[[1]], vapply(parts, NROW, 0L)))
  names(labels) <- if (key %in% names(stacked)) paste0(outer, "_", key) else key
  new_frame(c(labels, stacked), nrow(stacked))
}
