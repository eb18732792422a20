# Usage: Rscript phyloseq.R EXAMPLE COUNTS SAMPLES INTERVENTION
# Runs the example on phyloseq objects of both orientations, and prints the selected taxa.
arguments <- commandArgs(trailingOnly = TRUE)
source(arguments[1])
counts <- as.matrix(read.csv(arguments[2], row.names = 1, check.names = FALSE))
samples <- phyloseq::sample_data(read.csv(arguments[3], row.names = 1))
lineages <- cbind(Kingdom = "Bacteria", Genus = c(NA, paste0("Genus", seq_len(ncol(counts) - 1))))
rownames(lineages) <- colnames(counts)

plain <- phyloseq::phyloseq(phyloseq::otu_table(counts, taxa_are_rows = FALSE), samples)
named <- phyloseq::phyloseq(
  phyloseq::otu_table(t(counts), taxa_are_rows = TRUE), samples, phyloseq::tax_table(lineages)
)
taxa <- select_taxa(plain, arguments[4])$taxa
labelled <- select_taxa(named, arguments[4], fdr = 0.2)$taxa
stopifnot(identical(taxa$effect, labelled$effect), any(grepl("Genus", labelled$label)))
with(subset(taxa, selected), cat(paste0(taxon, "\t", direction, "\n"), sep = ""))
