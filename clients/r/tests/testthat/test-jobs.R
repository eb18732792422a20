needs_program()

test_both("every job has its function", function() {
  weights <- data.frame(weight = 20 + sin(1:48), row.names = rownames(counts))
  study <- import_study(counts, samples, interventions = inulin, measurements = weights)
  fit <- fit_model(study)
  links <- simulate_network(taxa = 8)
  scenarios <- list(list(name = "off"), list(name = "on", interventions = "inulin"))
  calls <- alist(
    import = study, fit = fit, simulate_network = links,
    select = select_taxa(simulate_study(taxa = 20)),
    compare = compare_arms(study),
    community = analyse_community(study),
    host = analyse_host(study),
    sensitivity = check_sensitivity(study, vary = list(min_prevalence = 0.3)),
    network = infer_network(links),
    evaluate = evaluate_model(study),
    forecast = forecast_taxa(fit),
    counterfactual = compare_scenarios(study, scenarios = scenarios),
    power = plan_study(pilot = study, subjects = 8, repeats = 5),
    simulate = simulate_study(taxa = 20)
  )
  for (job in names(choose_runner(list())$contract$jobs)) {
    expect_identical(suppressMessages(eval(calls[[job]]))$type, job)
  }
})

test_both("a study that was imported gives what its objects give", function() {
  study <- import_study(counts, samples, interventions = inulin)
  expect_identical(select_taxa(study), select_taxa(counts, samples, interventions = inulin))
  expect_match(refusal(select_taxa(study, interventions = inulin))$message, "import_study")
  expect_match(refusal(select_taxa(select_taxa(study)))$message, "cannot stand for")
})

test_that("a result prints its finding and notices, and warnings are messages", {
  treated <- samples[samples$diet == "inulin", ]
  ask <- function(...) select_taxa(counts, treated, schedule = list(name = "x", start = 0), ...)
  expect_match(capture_messages(result <- ask()), "cannot be told from the passing", all = FALSE)
  printed <- capture.output(print(result))
  expect_identical(printed[1], result$summary)
  expect_match(printed, "^Warning: x cannot be told", all = FALSE)
  expect_match(printed, "^Note: .*The column day was taken as the time", all = FALSE)
  expect_match(printed, "^Warning: .*The file holds 30 taxa and 48 samples", all = FALSE)
  expect_silent(ask(quiet = TRUE))
})

test_that("lists of rows are data frames, also nested, empty or all null", {
  result <- analyse_community(counts, samples, interventions = inulin, quiet = TRUE)
  effects <- result_table(result, "outcomes", "effects")
  shannon <- result$outcomes$effects[[which(result$outcomes$name == "shannon")]]
  expect_identical(effects$effect[effects$name == "shannon"], shannon$effect)
  expect_identical(shannon$time, c(7, 14))
  expect_identical(result$samples$load, rep(NA_real_, 48))
  facts <- import_study(counts, samples)$facts
  expect_identical(facts$interventions, character())
  expect_identical(facts$intervention_details$scheduled, logical())
})

test_that("all ranks have their members", {
  genera <- rep(c("Risen", paste0("Genus", 1:9)), each = 3)
  taxonomy <- data.frame(Genus = genera, row.names = colnames(counts))
  taxa <- findings(counts, samples, taxonomy = taxonomy, prepare = list(rank = "all"))$taxa
  risen <- which(startsWith(taxa$taxon, "Risen"))
  expect_identical(taxa$members[[risen]], colnames(counts)[1:3])
  expect_identical(taxa$rank[risen], "genus")
})

test_that("forecasts have a row per subject, time and taxon", {
  fit <- fit_model(counts, samples, interventions = inulin)
  result <- forecast_taxa(fit, times = c(7, 14), subjects = c("m02", "m12"), quiet = TRUE)
  own <- with(result$forecasts, subject == "m12" & time == 21 & taxon == "otu03")
  expect_identical(nrow(result$forecasts), 120L)
  expect_identical(result$forecasts$upper[own], result$series$upper[[2]][1, 3])
})

test_both("a question's remedies are arguments that answer it", function() {
  caged <- cbind(samples, cage = rep(letters[1:6], each = 8))
  error <- refusal(findings(counts, caged))
  expect_identical(error$faults[[1]]$code, "group_undecided")
  expect_match(error$message, '\n  Try group = "cage"\n   or group = NULL$')
  expect_identical(findings(counts, caged, group = NULL)$taxa, findings(counts, samples)$taxa)

  sites <- cbind(samples, body.site = c("gut", "skin"))
  sites$day <- rep(c(0, 0, 7, 7), 12)
  given <- list(counts, sites, columns = list(time = "day"))
  remedies <- refusal(do.call(import_study, given))$remedies
  expect_identical(remedies[[1]], list(keep = list(body.site = "gut")))
  expect_identical(remedies[[3]], list(columns = list(time = "day", site = "body.site")))
  mended <- do.call(import_study, c(given, remedies[[1]]))
  expect_identical(mended$facts$num_samples, 24L)
})

test_that("a remedy reaches into a list, and a map's keys are none", {
  misspelt <- modifyList(inulin[[1]], list(level = "x"))
  error <- refusal(findings(counts, samples, interventions = misspelt))
  expect_identical(error$remedies[[2]], list(interventions = inulin))
  worded <- transform(samples, day = c("early", "start", "middle", "late"))
  expect_identical(refusal(findings(counts, worded))$remedies, list())
})

test_both("no files stay behind, and R's random numbers are left alone", function() {
  withr::local_seed(1)
  before <- list(dir(tempdir()), .Random.seed)
  findings(counts, samples)
  refusal(findings(counts, samples, fdr = 2))
  expect_identical(list(dir(tempdir()), .Random.seed), before)
})

test_that("the fields and their defaults come from the schema", {
  fields <- job_fields("select")
  expect_identical(fields$default[fields$field == "prepare.rank"], "NULL")
  result <- select_taxa(counts, samples, interventions = inulin)
  expect_identical(as.numeric(fields$default[fields$field == "fdr"]), result$fdr)
})

test_that("a missing program is named", {
  withr::local_envvar(TAXASHIFT_PROGRAM = "absent/taxashift")
  expect_match(refusal(simulate_study())$message, "absent/taxashift was not found")
})
