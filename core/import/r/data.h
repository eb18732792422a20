/* R's serialisation, as saveRDS and save write it: versions 2 and 3, in the usual binary form.
 *
 * It is read as data only. Functions, environments and pointers are stepped over, and nothing is
 * evaluated. Every length is checked against the bytes that remain. */
#pragma once

#include "core/import/unpack.h"

typedef enum {
    TXS_R_OTHER,
    TXS_R_SYMBOL,
    TXS_R_LOGICAL,
    TXS_R_INTEGER,
    TXS_R_INTEGER64, /* of the package bit64, which keeps them in the bytes of reals */
    TXS_R_REAL,
    TXS_R_TEXT,
    TXS_R_LIST,
} txs_r_type;

typedef struct txs_r_value txs_r_value;
struct txs_r_value {
    txs_r_type type;
    size_t length;
    const guchar *numbers; /* in the file's bytes; NULL for the sequence below */
    double first;
    double step;
    const char *const *texts;        /* NULL for NA. A symbol has one; a pairlist, its tags. */
    const txs_r_value *const *items; /* of a list or a pairlist */
    const txs_r_value *attributes;   /* a pairlist, or NULL */
};

typedef struct {
    const txs_r_value *value; /* of a workspace, a pairlist of its objects */
    GPtrArray *memory;
    GStringChunk *store;
} txs_r_data;

/* In any form, also those that txs_r_parse refuses. */
bool txs_is_r_data(GBytes *bytes);

/* The bytes must outlive the result. What it allocates counts against the budget. */
txs_r_data *txs_r_parse(GBytes *bytes, const txs_upload *upload, txs_budget *budget,
                        GError **error);
void txs_r_data_free(txs_r_data *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_r_data, txs_r_data_free)

/* An attribute or slot. Where there is none, a value of type TXS_R_OTHER and length 0. */
const txs_r_value *txs_r_attribute(const txs_r_value *value, const char *name);

/* The same for an item of a list, by its place or its name. */
const txs_r_value *txs_r_at(const txs_r_value *list, size_t index);
const txs_r_value *txs_r_item(const txs_r_value *list, const char *name);

/* "" if it has none. */
const char *txs_r_item_name(const txs_r_value *list, size_t index);

bool txs_r_inherits(const txs_r_value *value, const char *class);
bool txs_r_is_numeric(const txs_r_value *value);

/* NaN for NA, past the end, and in what is not numeric. */
double txs_r_number(const txs_r_value *value, size_t index);

/* The exact value, at an index where txs_r_number gives one. */
int64_t txs_r_integer64(const txs_r_value *value, size_t index);
