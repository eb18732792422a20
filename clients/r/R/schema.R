# The OpenAPI document, which says what each job takes and gives. A schema here holds all the forms
# that a value may take, and none where the document is silent.

expand_node <- function(node, named) {
  if (!is.list(node)) {
    return(list())
  }
  referred <- if (!is.null(node[["$ref"]])) named[basename(node[["$ref"]])]
  inner <- c(referred, node[["anyOf"]], node[["oneOf"]], node[["allOf"]])
  c(list(node), unlist(lapply(unname(inner), expand_node, named), recursive = FALSE))
}

keyword <- function(schema, name) Filter(Negate(is.null), lapply(schema$forms, `[[`, name))

new_schema <- function(named, nodes) {
  forms <- unlist(lapply(unname(nodes), expand_node, named), recursive = FALSE)
  schema <- list(named = named, forms = forms)
  listed <- if (length(keyword(schema, "enum")) > 0) "string"
  schema$types <- unique(c(character(), unlist(keyword(schema, "type")), listed))
  schema$fields <- unique(c(character(), unlist(lapply(keyword(schema, "properties"), names))))
  schema
}

allows <- function(schema, ...) any(c(...) %in% schema$types)

items_of <- function(schema) new_schema(schema$named, keyword(schema, "items"))

member_of <- function(schema, name) {
  nodes <- if (name %in% schema$fields) {
    lapply(keyword(schema, "properties"), `[[`, name)
  } else {
    keyword(schema, "additionalProperties")
  }
  new_schema(schema$named, nodes)
}

# Whether its keys are the user's own names, such as those of interventions.
is_map <- function(schema) allows(schema, "object") && length(schema$fields) == 0

# Whether a name alone can stand for a map, whose one value then has only defaults.
takes_names <- function(schema) is_map(schema) && allows(member_of(schema, ""), "object")

new_contract <- function(document) {
  named <- document[["components"]][["schemas"]]
  specs <- named[endsWith(names(named), "Spec")]
  types <- unlist(lapply(specs, function(spec) spec[["properties"]][["type"]][["const"]]))
  list(
    version = document[["info"]][["version"]],
    named = named,
    jobs = structure(sub("Spec$", "", names(types)), names = unname(types)),
    inputs = names(named[["Encodings"]][["properties"]])
  )
}

# `part` is "Spec" or "Result".
job_schema <- function(contract, jobs, part = "Spec") {
  new_schema(contract$named, contract$named[paste0(contract$jobs[jobs], part)])
}

contracts <- new.env()

cached_contract <- function(key, fetch) {
  contracts[[key]] <- contracts[[key]] %||% new_contract(fetch())
  contracts[[key]]
}

describe_fields <- function(schema, prefix = "") {
  rows <- lapply(setdiff(schema$fields, "type"), function(name) {
    own <- member_of(schema, name)
    stated <- Find(function(form) "default" %in% names(form), own$forms)
    row <- data.frame(
      field = paste0(prefix, name),
      default = if (is.null(stated)) "" else as_code(as_argument(stated[["default"]])),
      description = c(keyword(own, "description"), "")[[1]]
    )
    rbind(row, describe_fields(own, paste0(row$field, ".")))
  })
  do.call(rbind, rows)
}
