# JSON as plain lists: one with names is an object, and one without is an array.

`%||%` <- function(value, fallback) if (is.null(value)) fallback else value

is_object <- function(value) is.list(value) && !is.null(names(value))

# Unlike `[[<-`, this keeps a NULL.
with_member <- function(object, name, value) {
  object[name] <- list(value)
  object
}

# Under the C locale, R cannot say what the bytes of a script or a file mean.
as_utf8 <- function(text) {
  unknown <- Encoding(text) == "unknown" & is.na(iconv(text, "", "UTF-8"))
  text[unknown] <- iconv(text[unknown], "UTF-8", "UTF-8", sub = "byte")
  enc2utf8(text)
}

from_json <- function(bytes) {
  text <- if (is.raw(bytes)) rawToChar(bytes) else bytes
  Encoding(text) <- "UTF-8"
  jsonlite::parse_json(text)
}

# Fractions get 15 digits, as the importer gives those of a table. So `after = 2 / 3` is the very
# time of a sample at 2 / 3.
to_json <- function(object) {
  charToRaw(jsonlite::toJSON(object, auto_unbox = TRUE, null = "null", digits = NA))
}
