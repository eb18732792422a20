/* A study whose abundances, which are nearly all of a large one, lie in a nameless file in memory.
 * A job's process maps that file, and so needs no copy of them.
 *
 * The abundances last only as long as the txs_shared_study, so hold one beside every reference to
 * its study. */
#pragma once

#include "core/study/study.h"

typedef struct {
    txs_study *study;
    int file; /* 0 if the study keeps its abundances itself, as a small one does */
    size_t file_bytes;
} txs_shared_study;

/* Takes the only reference to the study. */
txs_shared_study *txs_shared_study_new(txs_study *study);
txs_shared_study *txs_shared_study_ref(txs_shared_study *shared);
void txs_shared_study_unref(txs_shared_study *shared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_shared_study, txs_shared_study_unref)

/* All that is not in the file. Decoding takes the file. */
GBytes *txs_shared_study_encode(const txs_shared_study *shared);
txs_shared_study *txs_shared_study_decode(GBytes *bytes, int file, GError **error);
