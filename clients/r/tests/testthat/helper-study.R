# Only a server that was set up for these tests is used.
Sys.unsetenv(c("TAXASHIFT_URL", "TAXASHIFT_TOKEN"))
test_url <- Sys.getenv("TAXASHIFT_TEST_URL")
test_token <- Sys.getenv("TAXASHIFT_TEST_TOKEN")

needs_program <- function() {
  tryCatch(find_program(), taxashift_error = function(error) testthat::skip("there is no program"))
}

use_server <- function(frame = parent.frame()) {
  testthat::skip_if(test_url == "", "TAXASHIFT_TEST_URL names no server")
  withr::local_envvar(TAXASHIFT_URL = test_url, TAXASHIFT_TOKEN = test_token, .local_envir = frame)
}

test_both <- function(name, body) {
  testthat::test_that(paste(name, "(program)"), {
    body()
  })
  testthat::test_that(paste(name, "(server)"), {
    use_server()
    body()
  })
}

# Twelve mice at four visits. Inulin raises the first three of 30 taxa.
samples <- expand.grid(day = c(-7, 0, 7, 14), mouse = sprintf("m%02d", 1:12))
samples$diet <- rep(c("chow", "inulin"), each = 24)
rownames(samples) <- sprintf("s%02d", 1:48)
counts <- withr::with_seed(1, {
  means <- matrix(rlnorm(30, 5), 48, 30, byrow = TRUE)
  treated <- samples$diet == "inulin" & samples$day > 0
  means[treated, 1:3] <- 8 * means[treated, 1:3]
  matrix(rnbinom(48 * 30, 20, mu = means), 48)
})
dimnames(counts) <- list(rownames(samples), sprintf("otu%02d", 1:30))
counts[cbind(1:20, 11:30)] <- 0
inulin <- list(list(column = "diet", level = "inulin", after = 0))

as_file <- function(table) {
  path <- tempfile(fileext = ".csv")
  utils::write.csv(table, path, fileEncoding = "UTF-8")
  path
}

findings <- function(data, about = NULL, ..., interventions = inulin) {
  result <- select_taxa(data, about, interventions = interventions, quiet = TRUE, ...)
  result[c("summary", "taxa", "effects")]
}

refusal <- function(code) testthat::expect_error(code, class = "taxashift_error")
