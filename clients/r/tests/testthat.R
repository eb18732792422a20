library(testthat)
library(taxashift)

test_check("taxashift")
