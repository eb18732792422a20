/* The paragraph of a paper's methods that describes an analysis. The caller frees each text. */
#pragma once

#include "core/select/evidence.h"

/* What each txs_transform did to the abundances, such as "asinh-transformed". */
extern const char *const txs_transform_words[];

/* Appends what was left out, thinned or summed. */
void txs_methods_add_preparation(GString *text, const txs_recipe *recipe);

/* Appends the samples and taxa too. `planned` is the number of taxa that were named beforehand for
 * testing, or 0. `corrected` says whether p-values allow for the screen of rare taxa. */
void txs_methods_add_data(GString *text, const txs_analysis *analysis, size_t planned,
                          bool corrected);

/* The model and the question of a host measurement. */
char *txs_measurement_methods(const txs_analysis *analysis, const txs_evidence *evidence);

/* All that does not depend on the false discovery rate or the confidence. */
char *txs_methods_of(const txs_analysis *analysis, const txs_evidence *evidence);

char *txs_methods_finish(const char *start, double fdr, double confidence);

char *txs_counterfactual_methods(const txs_analysis *analysis, size_t num_subjects,
                                 double confidence);
