# A study's objects and paths as uploads. The importer reads R's own serialisation, with every
# column's class, so an object changes here only where the importer would miss a part of it.

# It has the `path` of a file, the `text` of one, or an `object`.
new_upload <- function(name, ...) structure(list(name = name, ...), class = "taxashift_upload")

write_upload <- function(upload, path, compress = FALSE) {
  connection <- if (compress) gzfile(path, "wb", compression = 1) else file(path, "wb")
  on.exit(close(connection))
  if (is.null(upload[["text"]])) {
    serialize(upload[["object"]], connection, xdr = TRUE, version = 3)
  } else {
    writeBin(charToRaw(upload[["text"]]), connection)
  }
}

is_text <- function(value) is.character(value) && length(value) == 1 && is.null(dim(value))

text_upload <- function(text, role) {
  if (role == "tree" && grepl(";\\s*$", text)) {
    return(new_upload(role, text = as_utf8(text)))
  }
  if (!utils::file_test("-f", text)) {
    fail(role, " names no file: ", text)
  }
  path <- file.path(normalizePath(dirname(text)), basename(text))
  new_upload(as_utf8(basename(text)), path = path)
}

readable_matrix <- function(values) {
  if (is.matrix(values) || inherits(values, "dgCMatrix")) {
    return(values)
  }
  if (!methods::is(values, "sparseMatrix")) {
    return(as.matrix(values))
  }
  Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), values)
}

readable_experiment <- function(experiment) {
  assays <- as.list(SummarizedExperiment::assays(experiment, withDimnames = FALSE))
  readable <- lapply(assays, readable_matrix)
  if (!identical(readable, assays)) {
    SummarizedExperiment::assays(experiment, withDimnames = FALSE) <- readable
  }
  experiment@metadata <- list()
  experiment
}

readable_frame <- function(frame) {
  if (inherits(frame, "data.table")) {
    frame <- as.data.frame(frame) # a copy, which := cannot change later
  }
  # R stores the ids 1 to n as it does rows without ids.
  if (.row_names_info(frame) > 0 && is.integer(attr(frame, "row.names"))) {
    frame <- `attr<-`(frame, "row.names", as.character(attr(frame, "row.names")))
  }
  frame
}

# As a matrix, a frame of numbers is read faster and to its last digit.
abundance_frame <- function(frame, request) {
  samples <- request[["samples"]]
  plain <- all(vapply(frame, function(column) is.numeric(column) && !is.object(column), NA))
  if (is.null(samples) || !plain || "metadata" %in% names(request[["columns"]])) {
    return(frame)
  }
  if (is.character(attr(frame, "row.names"))) {
    return(as.matrix(frame))
  }
  lacks_ids <- .row_names_info(frame) < 0 && !any(names(frame) %in% names(samples))
  if (lacks_ids && is.data.frame(samples)) {
    fail(
      "The abundances have no ids, and samples are never matched by position. Give them row names."
    )
  }
  frame
}

columns_of <- function(object) {
  if (inherits(object, "phyloseq")) {
    structure(as.list(object@sam_data@.Data), names = names(object@sam_data))
  } else if (methods::is(object, "SummarizedExperiment")) {
    object@colData@listData
  } else if (is.data.frame(object) || methods::is(object, "DataFrame")) {
    as.list(object)
  }
}

readable_object <- function(object, role) {
  if (is.data.frame(object)) {
    return(readable_frame(object))
  }
  if (inherits(object, c("phyloseq", "phylo")) || methods::is(object, "DataFrame")) {
    return(object)
  }
  if (methods::is(object, "SummarizedExperiment")) {
    object <- readable_experiment(object)
  } else if (length(dim(object)) == 2) {
    object <- readable_matrix(object)
  } else {
    wanted <- if (role == "tree") "a phylo object, Newick text" else "a table"
    fail(role, " is ", wanted, " or a path, not a ", class(object)[1], ".")
  }
  if (is.null(rownames(object)) || is.null(colnames(object))) {
    fail(role, " needs the ids as the names of its rows and columns.")
  }
  object
}

# The importer would prefer a column named like ids to the row names.
follow_row_names <- function(request) {
  samples <- request[["samples"]]
  if (!is.data.frame(samples) || .row_names_info(samples) < 0) {
    return(request)
  }
  ids <- rownames(samples)
  fits <- function(side) 2 * sum(side %in% ids) > length(side)
  is_rival <- function(column) any(column %in% ids) && !identical(as.character(column), ids)
  columns <- columns_of(samples)
  if (!any(vapply(dimnames(request$abundance), fits, NA)) || !any(vapply(columns, is_rival, NA))) {
    return(request)
  }
  name <- setdiff(c("sample_id", "sample.id", "sample id"), names(columns))[1]
  request$samples <- new_frame(c(structure(list(ids), names = name), columns), length(ids))
  # Whole numbers may be what a filter left, so the importer weighs both, or asks.
  if (is.character(attr(samples, "row.names")) && !"sample" %in% names(request[["columns"]])) {
    request[["columns"]] <- c(list(sample = name), request[["columns"]])
  }
  request
}

# The input `role` of an import's arguments.
as_upload <- function(role, request, call) {
  object <- request[[role]]
  if (is_text(object)) {
    return(text_upload(object, role))
  }
  if (is.vector(object, "numeric") && !is.null(names(object))) {
    object <- structure(data.frame(object, row.names = names(object)), names = role)
  }
  if (role == "abundance" && is.data.frame(object)) {
    object <- abundance_frame(object, request)
  }
  object <- readable_object(object, role)
  moments <- Filter(function(column) inherits(column, "POSIXt"), columns_of(object))
  for (name in names(moments)) {
    check_zone(moments[[name]], paste0(role, "$", name), call)
  }
  new_upload(role, object = object)
}
