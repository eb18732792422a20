# A job's spec, before a runner has put ids or paths in the place of its uploads and studies.
#
# A runner has a `url`, which is NULL for the program, a `contract`, and `run(spec, progress)`. That
# returns the `result`, the `import_notices` and, from a server, the `id` of what the job made.

# A dataset that the job with this spec is yet to make.
new_study <- function(spec) structure(list(spec = spec), class = "taxashift_study")

is_upload <- function(value) inherits(value, "taxashift_upload")

# Replaces each upload and study by what `place` gives for it, which is asked once for each.
new_resolver <- function(place) {
  seen <- list()
  resolve <- function(value) {
    if (!is.object(value)) {
      return(if (is.list(value)) lapply(value, resolve) else value)
    }
    known <- Find(function(one) identical(one$value, value), seen)
    if (is.null(known)) {
      known <- list(value = value, placed = place(value))
      seen <<- c(seen, list(known))
    }
    known$placed
  }
  resolve
}

private_folder <- function() {
  folder <- tempfile("taxashift-", tempdir(check = TRUE))
  dir.create(folder, mode = "0700")
  folder
}

read_bytes <- function(path) readBin(path, "raw", file.size(path))
