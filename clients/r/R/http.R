# Requests to a server. This is the only place that holds the token.

silence <- 600 # seconds

# A failure that may pass.
unavailable <- function(..., pause = 3) {
  classes <- c("taxashift_unavailable", "taxashift_error")
  stop(errorCondition(paste0(...), pause = pause, class = classes))
}

fetch <- function(url, path, handle) {
  tryCatch(curl::curl_fetch_memory(paste0(url, "/api/v1", path), handle), error = function(error) {
    # curl 5.0.0 takes an interrupt for itself, and makes it an ordinary error.
    if (grepl("callback", conditionMessage(error), ignore.case = TRUE)) {
      signalCondition(structure(list(), class = c("interrupt", "condition")))
      invokeRestart("abort")
    }
    unavailable(url, " cannot be reached: ", conditionMessage(error))
  })
}

read_reply <- function(reply, url) {
  status <- reply$status_code
  if (status == 204) {
    return(NULL)
  }
  kind <- if (status < 300) "application/json" else "application/problem+json"
  if (!isTRUE(startsWith(as.character(reply$type), kind))) {
    complain <- if (status >= 500) unavailable else fail
    complain(url, " answered ", status, ", and not as a taxashift server does.")
  }
  document <- from_json(reply$content)
  if (status < 300) {
    return(document)
  }
  pause <- curl::parse_headers_list(reply$headers)[["retry-after"]] %||% ""
  if (grepl("^[0-9]+$", pause)) {
    unavailable(document[["detail"]], pause = as.numeric(pause))
  }
  refuse(document)
}

new_connection <- function(url, token) {
  # These errors quote neither, since a wrong address may hold the token.
  if (!isTRUE(grepl("^https?://[^[:space:]@?#]+$", url))) {
    fail(
      "A server's address is such as https://example.org, with no user, ? or #. Give the token ",
      "apart."
    )
  }
  token <- trimws(token)
  if (!isTRUE(grepl("^[!-~]+$", token, perl = TRUE))) {
    fail("A server needs your token, as one word, in TAXASHIFT_TOKEN or in token.")
  }
  url <- sub("(/api/v1)?/*$", "", url)
  send <- function(method, path, body = NULL, headers = list(), timeout = silence) {
    # A redirect would take the request to another address.
    handle <- curl::new_handle(
      customrequest = method, followlocation = FALSE, low_speed_limit = 1, low_speed_time = timeout
    )
    if (!is.null(body)) {
      curl::handle_setopt(handle, postfieldsize_large = length(body), postfields = body)
    }
    curl::handle_setheaders(handle, .list = c(Authorization = paste("Bearer", token), headers))
    read_reply(fetch(url, path, handle), url)
  }
  list(url = url, send = send)
}
