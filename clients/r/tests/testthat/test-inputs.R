needs_program()
expected <- findings(as_file(counts), as_file(samples))

test_that("the study's responders are found", {
  expect_true(all(expected$taxa$selected[1:3]))
  expect_identical(expected$taxa$direction[1:3], rep("up", 3))
})

test_both("objects give what files give", function() {
  expect_identical(findings(counts, samples), expected)
  expect_identical(findings(as_file(counts), as_file(samples)), expected)
})

test_that("every form of a table gives the same", {
  sparse <- Matrix::Matrix(counts, sparse = TRUE)
  forms <- list(
    t(counts), as.data.frame(counts), as.data.frame(t(counts)), counts[48:1, ], sparse,
    data.frame(sample = rownames(counts), counts, row.names = NULL),
    as(sparse, "TsparseMatrix"), Matrix::Matrix(counts, sparse = FALSE)
  )
  for (form in forms) {
    expect_equal(findings(form, samples[c(25:48, 1:24), ]), expected, tolerance = 1e-9)
  }
  expect_identical(findings(cbind(samples, counts)), expected)
})

test_that("ids stay the text that they are", {
  odd <- c("007", "7", "1e3", "a,b", "say \"so\"", "M\u00fcller \u4e2d", "#1", "=1+1", "two\tparts")
  named <- counts
  colnames(named)[seq_along(odd)] <- rownames(named)[seq_along(odd) + 9] <- odd
  about <- `rownames<-`(samples, rownames(named))
  found <- findings(named, about, orientation = "samples_in_rows")
  expect_setequal(found$taxa$taxon, colnames(named))
  expect_identical(found, findings(as_file(named), as_file(about), orientation = "samples_in_rows"))
})

test_that("ids from 1 to n are not taken for the rows' numbers", {
  numbered <- function(table) `rownames<-`(as.data.frame(table), 1:48)
  expect_equal(findings(numbered(counts), numbered(samples)), expected, tolerance = 1e-9)
  expect_match(refusal(findings(data.frame(counts, row.names = NULL), samples))$message, "no ids")
  expect_match(refusal(findings(unname(counts), samples))$message, "needs the ids")
})

test_that("the row names count and not a stale column, unless both are numbers", {
  stale <- c(44:48, 1:43)
  expect_identical(findings(counts, cbind(samples, sample = rownames(samples)[stale])), expected)
  tables <- list(`rownames<-`(counts, 1:48), `rownames<-`(cbind(samples, sample = stale), 1:48))
  expect_match(refusal(do.call(findings, tables))$message, 'sample = "sample_id"')
  expect_identical(findings(tables[[1]], tables[[2]], columns = c(sample = "sample_id")), expected)
})

test_that("where both sides could be the samples, it asks", {
  named <- `dimnames<-`(counts, list(1:48, 1:30))
  error <- refusal(findings(named, `rownames<-`(samples, 1:48)))
  expect_identical(error$remedies[[1]], list(orientation = "samples_in_rows"))
})

test_that("a factor gives its labels, and never its codes", {
  about <- transform(samples, day = factor(day, c(14, 7, 0, -7, 99)), diet = factor(diet))
  expect_identical(findings(counts, about), expected)
})

test_that("a missing abundance is no zero, unless the remedy is taken", {
  holed <- replace(counts, counts == 0, NA)
  expect_identical(refusal(findings(holed, samples))$remedies[[1]], list(empty_as_zero = TRUE))
  expect_identical(findings(holed, samples, empty_as_zero = TRUE), expected)
})

test_that("no digit of an abundance or an id is lost", {
  thirds <- counts / 3
  exact <- array(sprintf("%.17g", thirds), dim(thirds), dimnames(thirds))
  expect_identical(findings(as.data.frame(thirds), samples), findings(as_file(exact), samples))
  barcodes <- transform(samples, mouse = 1234567890123450 + as.integer(mouse))
  study <- import_study(counts, barcodes, exclude = list(subjects = 1234567890123451))
  expect_setequal(study$facts$subjects, sprintf("%.0f", 1234567890123450 + 2:12))
})

test_that("a sample at the very start is a baseline, whatever its digits", {
  about <- transform(samples, day = day + 2 / 3)
  found <- findings(counts, about, interventions = modifyList(inulin[[1]], list(after = 2 / 3)))
  expect_equal(found$taxa$effect, expected$taxa$effect, tolerance = 1e-9)
})

test_that("dates, date-times and durations give the same days", {
  dates <- as.Date("2024-03-28") + samples$day
  clocks <- as.POSIXct(paste(dates, "00:30"), "Europe/Berlin") # across the change to summer time
  effects <- function(times, start) {
    arm <- modifyList(inulin[[1]], list(after = start))
    findings(counts, cbind(samples[-1], time = times), interventions = arm)$taxa$effect
  }
  expect_equal(effects(dates, dates[2]), expected$taxa$effect)
  expect_equal(effects(clocks, clocks[2]), expected$taxa$effect)
  expect_equal(effects(dates - dates[2], 0), expected$taxa$effect)
  elsewhere <- structure(clocks[2], tzone = "UTC")
  expect_match(refusal(effects(clocks, elsewhere))$message, "Europe/Berlin.*UTC")
  expect_match(refusal(effects(dates, dates[2] - dates[1]))$message, "duration")
})

test_that("the other inputs may be objects", {
  study <- import_study(
    counts, samples,
    loads = structure(1e9 + 1:48, names = rownames(counts)),
    subjects = data.frame(mouse = unique(samples$mouse), age = 1:12),
    taxonomy = cbind(Genus = structure(rep(c("A", "B"), 15), names = colnames(counts))),
    schedule = data.frame(name = "abx", subject = c("m01", "m02"), start = 0, end = NA),
    measurements = data.frame(weight = 20 + sin(1:48), row.names = rownames(counts)),
    tree = sprintf("(%s);", paste0(colnames(counts), ":1", collapse = ","))
  )$facts
  expect_true(study$has_loads)
  expect_true("age" %in% study$covariates$name)
  expect_identical(c(study$ranks, study$interventions), c("genus", "abx"))
  expect_identical(study$measurements$columns$name, "weight")
  expect_identical(study$tree$num_tips, 30L)
  expect_match(refusal(import_study(counts, "absent.csv"))$message, "no file: absent.csv")
})

test_both("a phyloseq object brings its samples and its tree", function() {
  skip_if_not_installed("phyloseq")
  edges <- cbind(c(31:59, 31:58, 59), c(1:29, 32:59, 30))
  tree <- list(edge = edges, edge.length = rep(1, 58), Nnode = 29L, tip.label = colnames(counts))
  about <- phyloseq::sample_data(samples)
  ps <- phyloseq::phyloseq(phyloseq::otu_table(t(counts), TRUE), about)
  result <- taxashift::select_taxa(
    ps,
    interventions = list(list(column = "diet", level = "inulin", after = 0))
  )
  expect_identical(result$taxa, expected$taxa)
  turned <- phyloseq::phyloseq(phyloseq::otu_table(counts, FALSE), about)
  expect_identical(findings(turned), expected)
  expect_identical(findings(phyloseq::otu_table(ps), about), expected)
  turned@phy_tree <- structure(tree, class = "phylo")
  expect_identical(import_study(turned)$facts$tree$num_tips, 30L)
})

test_that("an experiment gives its counts, however they are stored", {
  skip_if_not_installed("SummarizedExperiment")
  experiment <- SummarizedExperiment::SummarizedExperiment(
    list(shares = t(prop.table(counts, 1)), counts = as(t(counts), "TsparseMatrix")),
    colData = samples, metadata = list(compiled = stats::median)
  )
  expect_identical(findings(experiment), expected)
  shares <- import_study(experiment, sheets = list(abundance = "shares"))
  expect_identical(shares$scale, "relative")
})
