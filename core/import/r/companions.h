/* What an R file holds beside its abundances: the samples table, the taxonomy and the tree of a
 * study, or the tables of a list or a workspace that share its ids. */
#pragma once

#include "core/import/matrix.h"

/* Gives the matrix each of the three that the request has no file for, and names the rest. */
bool txs_r_add_companions(txs_matrix *matrix, const txs_source *source, txs_control control,
                          GPtrArray *notices, GError **error);
