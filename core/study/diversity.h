/* A sample's diversity, as expected if each of its reads were kept with the chance `kept`. With a
 * chance of 1 or more, the values need not be counts. None is zero. */
#pragma once

#include <stddef.h>

/* Each taxon counts as its weight, or as 1 for NULL. With a tree's branches as the taxa, and their
 * lengths as the weights, this is Faith's diversity. */
double txs_expected_richness(const double *counts, const double *weights, size_t taxa, double kept);

/* In nats. */
double txs_expected_shannon(const double *counts, size_t taxa, double kept);
