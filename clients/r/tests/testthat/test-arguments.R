needs_program()

json_of <- function(job, ...) {
  call <- new_call(job, list(...))
  rawToChar(to_json(make_spec(job, call$arguments, call)[-1]))
}

test_that("the schema tells a value from a list of one", {
  expect_identical(json_of("select", times = 7, fdr = 0.1), '{"times":[7],"fdr":0.1}')
  expect_identical(json_of("select", treated = c(a = 1)), '{"treated":{"a":1}}')
  expect_identical(json_of("select", treated = list(a = list(1))), '{"treated":{"a":[1]}}')
  expect_identical(json_of("select", treated = list(a = I(1))), '{"treated":{"a":[1]}}')
  expect_identical(json_of("select", treated = "a"), '{"treated":{"a":{}}}')
  expect_identical(json_of("network", taxa = 20), '{"taxa":20}')
  expect_identical(json_of("network", taxa = c(best = "a")), '{"taxa":["a"]}')
  expect_identical(
    json_of("import", interventions = list(column = "a")), '{"interventions":[{"column":"a"}]}'
  )
})

test_that("NULL is null, and empty lists take the field's form", {
  expect_identical(json_of("select", group = NULL), '{"group":null}')
  expect_identical(json_of("import", columns = list(group = NULL)), '{"columns":{"group":null}}')
  expect_identical(
    json_of("import", align = list(), interventions = list(), covariates = character()),
    '{"align":{},"interventions":[],"covariates":[]}'
  )
})

test_that("a data frame is a list of rows, as a result's courses are", {
  courses <- data.frame(dose = c(NA, 2), to = c(NA, 7))
  expect_identical(
    json_of("select", treated = list(a = courses)),
    '{"treated":{"a":[{"to":null},{"dose":2,"to":7}]}}'
  )
})

test_that("ids are text, whatever their class and R's options", {
  withr::local_options(OutDec = ",", scipen = -5, digits = 3)
  expect_identical(json_of("select", taxa = c(100000, 1.5)), '{"taxa":["100000","1.5"]}')
  expect_identical(json_of("select", taxa = factor(c("b", "a"))), '{"taxa":["b","a"]}')
  expect_identical(json_of("select", fdr = 0.123456789012345), '{"fdr":0.123456789012345}')
})

test_that("text survives the C locale", {
  withr::local_locale(c(LC_CTYPE = "C"))
  bytes <- as.raw(c(0x4d, 0xc3, 0xbc))
  about <- transform(samples, diet = ifelse(diet == "chow", diet, rawToChar(bytes)))
  arm <- list(column = "diet", level = rawToChar(bytes), after = 0)
  study <- import_study(counts, about, interventions = arm)
  expect_identical(charToRaw(study$facts$interventions), bytes)
})

test_that("what has no one meaning is refused", {
  expect_match(refusal(json_of("select", group = NA))$message, "group is NA")
  expect_match(refusal(json_of("select", times = c(1, Inf)))$message, "times[[2]]", fixed = TRUE)
  expect_match(refusal(json_of("select", treated = c(a = 1, a = 2)))$message, "name of its own")
  expect_match(refusal(select_taxa(counts, samples, "diet"))$message, "name of its own")
  expect_match(refusal(select_taxa(counts, samples, fdrr = 1))$message, "mean fdr?", fixed = TRUE)
})
