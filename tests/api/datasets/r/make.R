# Writes the R files that the tests read: Rscript tests/api/datasets/r/make.R, from the project's
# root. It needs the Debian packages in scripts/packages/r-fixtures.txt.
suppressMessages({
  library(phyloseq)
  library(SingleCellExperiment)
})
folder <- "tests/api/datasets/r"
seeds <- "tests/fuzz/seeds/r_data"
put <- function(object, name, ...) saveRDS(object, file.path(folder, name), ...)

# The study that the tests call clean.
ids <- c("a1", "a2", "b1", "b2")
counts <- matrix(c(10, 5, 0, 3, 0, 1200, 7, 1, 2, 0, 4, 9), 3, dimnames = list(paste0("t", 1:3), ids))
samples <- data.frame(subject = c("m1", "m1", "m2", "m2"), time = c(0, 1.5, 0, 1.5),
                      drug = c(0, 1, 0, 0), row.names = ids)
ranks <- matrix(c("F", "F", "F", "G", NA, "H"), 3, dimnames = list(rownames(counts), c("Family", "Genus")))
tree <- ape::read.tree(text = "((t3:1,t1:2):0.5,(t2:3,other:1):0.25);")
sequences <- Biostrings::DNAStringSet(c(t1 = "ACGT", t2 = "ACGG", t3 = "TTGA"))

study <- function(about = samples, ...) phyloseq(otu_table(counts, TRUE), sample_data(about), ...)
timed <- function(name, values) {
  about <- samples[c("subject", "drug")]
  about[[name]] <- values
  about
}

whole <- study(samples, tax_table(ranks), tree, sequences)
put(whole, "phyloseq.rds")
put(phyloseq(otu_table(t(counts), FALSE), sample_data(samples)), "turned.rds", version = 2)
put(study(samples, tax_table(`colnames<-`(ranks, c("Taxon_1", "Taxon_2")))), "numbered-ranks.rds")
put(study(samples, tax_table(cbind(ranks, Taxon_3 = c("x", "y", "z")))), "one-odd-rank.rds")
put(study(samples, `[[<-`(tree, "edge.length", NULL)), "no-lengths.rds")
first <- study()
second <- study(transform(samples, drug = c(0, 0, 0, 1)))
save(first, second, file = file.path(folder, "two-studies.rda"))

experiment <- function(...) SummarizedExperiment(list(...), rowData = ranks, colData = samples)
put(experiment(shares = prop.table(counts, 2), reads = counts), "experiment.rds")
put(experiment(raw = counts, rarefied = counts %/% 2), "two-assays.rds")
put(experiment(Matrix::Matrix(counts, sparse = TRUE)), "sparse.rds")

# Debian lacks TreeSummarizedExperiment, so this has the slots that its class adds.
setClass("LinkDataFrame", contains = "DFrame")
setClass("TreeSummarizedExperiment", contains = "SingleCellExperiment",
         slots = c(rowTree = "ANY", colTree = "ANY", rowLinks = "ANY", colLinks = "ANY", referenceSeq = "ANY"))
renamed <- `[[<-`(tree, "tip.label", c("w", "x", "y", "z"))
links <- DataFrame(nodeLab = c("x", "y", "w"), nodeNum = c(2L, 3L, 1L), isLeaf = TRUE, whichTree = "phylo")
put(new("TreeSummarizedExperiment", as(experiment(counts = counts), "SingleCellExperiment"),
        rowTree = list(phylo = renamed), rowLinks = new("LinkDataFrame", links)), "tree-experiment.rds")

put(t(counts), "seqtab.rds")
put(ranks, "taxa.rds")
put(tree, "tree.rds")
put(as.data.frame(counts), "frame.rds")
put(samples, "samples.rds")
put(tibble::as_tibble(cbind(sample = ids, samples, t(counts))), "tibble.rds")
put(psmelt(study()), "melted.rds")
tables <- list(tree = tree, tax = as.data.frame(ranks), meta = cbind(samples[1], id = ids, samples[-1]),
               otu = as.data.frame(counts), host = data.frame(subject = c("m1", "m2"), weight = c(20, 22)))
rownames(tables$meta) <- NULL
put(tables, "list.rds")
put(list(otu = counts, before = samples, after = transform(samples, drug = c(0, 0, 0, 1))), "two-sheets.rds")

# The clocks went forward between these days.
days <- c("2024-03-28", "2024-04-04", "2024-03-28", "2024-04-04")
berlin <- as.POSIXct(days, tz = "Europe/Berlin")
put(timed("date", berlin), "zone.rds")
put(timed("date", `attr<-`(berlin, "tzone", "")), "no-zone.rds")
put(timed("date", as.POSIXlt(days, tz = "Asia/Tokyo")), "posixlt.rds")
put(timed("date", as.Date(days)), "date.rds")
put(timed("time", as.difftime(c(0, 2, 0, 2), units = "weeks")), "difftime.rds")
put(timed("day", hms::hms(hours = c(0, 36, 0, 36))), "hms.rds")
put(timed("time", units::set_units(c(0, 12, 0, 12), "h")), "units.rds")
put(timed("time", lubridate::days(c(0, 7, 0, 7))), "period.rds")
put(transform(samples, subject = 1234567890123456 + c(0, 0, 1, 1)), "barcodes.rds")
put(cbind(samples, copies = bit64::as.integer64(c("18785529997", "3000000000", "5", "70"))), "integer64.rds")
put(transform(samples, drug = haven::labelled_spss(c(1, 2, 1, 99), c(pre = 1, abx = 2), na_values = 99)),
    "labelled.rds")

# R under a Windows code page leaves such texts unmarked, and names the page in the header.
locales <- tempfile()
dir.create(locales)
system2("localedef", c("-f CP1252 -i en_US", file.path(locales, "en_US.CP1252")))
code <- sprintf("x <- readRDS('%1$s/samples.rds')
  x$subject <- sapply(c(0xfc, 0xfc, 0xf6, 0xf6), function(byte) rawToChar(as.raw(c(0x4d, byte, 0x80))))
  saveRDS(x, '%1$s/windows.rds')
  saveRDS(x, '%1$s/windows-2.rds', version = 2)", folder)
system2("Rscript", c("-e", shQuote(code)), env = c(paste0("LOCPATH=", locales), "LC_ALL=en_US.CP1252"))
put(transform(samples, subject = iconv(c("M\u00fc", "M\u00fc", "M\u00f6", "M\u00f6"), "UTF-8", "latin1")), "latin1.rds")

put(counts, "ascii.rds", ascii = TRUE)
writeBin(serialize(counts, NULL, xdr = FALSE), file.path(folder, "native.rds"))

# The fuzzer needs them unpacked.
saveRDS(tables, file.path(seeds, "list"), compress = FALSE)
saveRDS(study(timed("date", berlin), tree), file.path(seeds, "zone_and_tree"), compress = FALSE)
saveRDS(experiment(Matrix::Matrix(counts, sparse = TRUE)), file.path(seeds, "experiment"), compress = FALSE)
