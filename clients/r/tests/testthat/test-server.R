needs_program()

test_that("a study stays with its server, and one of the program's goes to any", {
  local <- import_study(counts, samples, interventions = inulin)
  use_server()
  remote <- import_study(counts, samples, interventions = inulin)
  expect_identical(select_taxa(local), select_taxa(local, server = NULL))
  expect_identical(select_taxa(dataset = remote$dataset)$taxa, select_taxa(local)$taxa)
  expect_match(refusal(select_taxa(remote, server = NULL))$message, test_url, fixed = TRUE)
})

test_that("a refused call leaves nothing on the server", {
  use_server()
  send <- new_connection(test_url, test_token)$send
  stored <- function() lapply(c("/files", "/datasets", "/jobs"), function(path) send("GET", path))
  before <- stored()
  refusal(findings(counts, samples, fdr = 2))
  refusal(findings(counts, samples, interventions = "absent"))
  expect_identical(stored(), before)
})

test_that("no result or error holds the token", {
  use_server()
  holds_token <- function(value) any(grepRaw(test_token, serialize(value, NULL), fixed = TRUE) > 0)
  values <- list(
    fit_model(counts, samples, interventions = inulin, token = test_token),
    refusal(findings(counts, samples, fdr = 2)),
    refusal(simulate_study(token = paste0(test_token, "x"))),
    refusal(simulate_study(token = paste0(test_token, "\nx"))),
    refusal(simulate_study(server = paste0(test_url, "/#token=", test_token)))
  )
  values[-1] <- lapply(values[-1], function(error) error[names(error) != "trace"])
  expect_false(any(vapply(values, holds_token, NA)))
  expect_true(holds_token(list(test_token)))
})
