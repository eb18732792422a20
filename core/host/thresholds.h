/* Every threshold of the analysis of host measurements. docs/guide/host.md gives the reasons. */
#pragma once

/* Whole numbers up to this are a score, and stay as they are. */
#define TXS_LARGEST_SCORE 10

/* Logarithms are taken if they raise the normal log likelihood by this much per value. */
#define TXS_LOG_GAIN 0.03

/* With zeros, an effect is a fold change only where three quarters of the values on either side are
 * at least so many times what was added to them. */
#define TXS_CLEAR_OF_ZERO 4

/* A measurement with gaps shares the table's design if each arm keeps, at each visit, half of its
 * values and so many units. */
#define TXS_AMPLE_UNITS 6

/* Before a value is adjusted, it counts as no further beyond these outer quantiles than so many
 * times their distance. */
#define TXS_FENCE_QUANTILE 0.1
#define TXS_FENCE_REACH 1.5

/* An adjusted value counts as no further from 0 than so many mean absolute deviations, which is two
 * standard deviations of normal noise. */
#define TXS_OUTLYING 2.5

/* An association takes so many units in which the adjusted measurement varies. */
#define TXS_FEWEST_RELATED_UNITS 4

/* Where units vary no more than independent rows would, an association's degrees of freedom are
 * twice the units' own, and so many more. */
#define TXS_EARNED_DF 4

/* A taxon counts as no less than half of this quantile of its amounts above zero. */
#define TXS_FLOOR_QUANTILE 0.1

/* Up to so many pairs of a measurement and a taxon are all listed. Of more, about as many are
 * listed by chance, and at least those up to this p-value; but no more than the last number. */
#define TXS_ALL_PAIRS_LISTED 100000
#define TXS_LISTED_P 0.01
#define TXS_MOST_PAIRS_LISTED 1000000
