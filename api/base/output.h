/* What a job gives. A result's long lists are never whole in memory as JSON, which takes ten times
 * the room of their numbers: each item is made when it is written, and freed after. */
#pragma once

#include "api/base/writer.h"
#include "core/study/study.h"

#define TXS_MOST_LONG_LISTS 2

typedef struct {
    const char *name; /* static */
    size_t length;
    /* A new item, or NULL if it was stored and is damaged. */
    json_t *(*item)(const void *source, size_t index);
    void *source;
    GDestroyNotify free_source;
    /* Gives the members of the same item, which is quicker to write; or NULL. */
    void (*members)(const void *source, size_t index, txs_members *members);
} txs_long_list;

/* Stands for a result that another process holds. */
typedef struct {
    void (*write)(void *context, txs_writer *writer);
    void *context;
} txs_result_source;

typedef struct {
    json_t *result; /* but for its long lists */
    txs_long_list lists[TXS_MOST_LONG_LISTS];
    /* What later requests need beside the result (a model, half effects), or NULL. */
    GBytes *state;
    /* A new study, or NULL. The host keeps it as a dataset under the spec's `name`, with the
     * result's notices, and sets the result's `dataset` to its id. */
    txs_study *study;
    txs_result_source elsewhere; /* if set, in the place of `result` and `lists` */
} txs_output;

void txs_output_clear(txs_output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_output, txs_output_clear)

/* Takes the list's source. It replaces any list of that name. */
void txs_output_set_list(txs_output *output, txs_long_list list);

/* Borrows the item, and may change it. */
typedef void txs_item_writer(const txs_output *output, json_t *item, txs_writer *writer);

/* Calls `write` for each item of a long list, until the writer fails. */
void txs_output_write_items(const txs_output *output, const char *list, txs_item_writer *write,
                            txs_writer *writer);

/* The whole result as a new tree, for one that is known to be small; NULL if it is damaged. */
json_t *txs_output_json(const txs_output *output);

/* The whole result, as JSON. */
void txs_output_write(const txs_output *output, txs_writer *writer);
