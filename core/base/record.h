/* Records: named numbers, arrays and texts as bytes, for everything that is stored or passed
 * between tasks. A record is a GVariant of type a{sv}, in the byte order of the machine. */
#pragma once

#include "core/base/error.h"

#include <stdint.h>

/* Starts a record with a `kind` and the `version` of its layout. */
GVariantDict *txs_record_new(const char *kind, uint32_t version);

/* The name of one part of an item in a list: "covariates.2.levels". */
typedef struct {
    char text[64];
} txs_field_name;

txs_field_name txs_item_field(const char *list, size_t index, const char *part);

/* These copy their values. A NULL text is left out. */
void txs_record_put_size(GVariantDict *record, const char *name, size_t value);
void txs_record_put_number(GVariantDict *record, const char *name, double value);
void txs_record_put_text(GVariantDict *record, const char *name, const char *text);
void txs_record_put_texts(GVariantDict *record, const char *name, char *const *texts, size_t count);
/* A list of texts that ends with NULL, with its length. */
void txs_record_put_list(GVariantDict *record, const char *name, char *const *texts);
void txs_record_put_bytes(GVariantDict *record, const char *name, GBytes *bytes);
void txs_record_put_numbers(GVariantDict *record, const char *name, const double *values,
                            size_t count);
void txs_record_put_indices(GVariantDict *record, const char *name, const uint32_t *values,
                            size_t count);
void txs_record_put_sizes(GVariantDict *record, const char *name, const size_t *values,
                          size_t count);

/* Lends a large array of values of a fixed-size type ("d", "u"), until the record is finished. */
void txs_record_lend_array(GVariantDict *record, const char *name, const char *element,
                           const void *values, size_t bytes);

/* Frees the record and returns its bytes. */
GBytes *txs_record_finish(GVariantDict *record);

/* A record being read. A missing or misshapen field gives zero or NULL and marks the reader as
 * damaged, so a caller reads several fields and then asks txs_reader_check before using them. */
typedef struct {
    GVariantDict *fields;
    size_t num_fields;
    const char *kind;
    uint32_t version;
    bool damaged;
} txs_reader;

/* Refuses another kind, or a version past `newest`. Clearing is safe after a failure. */
bool txs_reader_open(txs_reader *reader, GBytes *bytes, const char *kind, uint32_t newest,
                     GError **error);
void txs_reader_clear(txs_reader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_reader, txs_reader_clear)

bool txs_reader_has(const txs_reader *reader, const char *name);
size_t txs_reader_size(txs_reader *reader, const char *name);
/* The length of a list whose items have fields of their own. */
size_t txs_reader_item_count(txs_reader *reader, const char *name);
/* The index of the field's text in a list that ends with NULL. */
size_t txs_reader_choice(txs_reader *reader, const char *name, const char *const *choices);
double txs_reader_number(txs_reader *reader, const char *name);

/* These return copies, which the caller frees. An array must have exactly `count` values. */
char *txs_reader_text(txs_reader *reader, const char *name);
char *txs_reader_optional_text(txs_reader *reader, const char *name);
char **txs_reader_texts(txs_reader *reader, const char *name, size_t count);
char **txs_reader_list(txs_reader *reader, const char *name);
GBytes *txs_reader_bytes(txs_reader *reader, const char *name);
double *txs_reader_numbers(txs_reader *reader, const char *name, size_t count);
uint32_t *txs_reader_indices(txs_reader *reader, const char *name, size_t count);
size_t *txs_reader_sizes(txs_reader *reader, const char *name, size_t count);

/* False, with TXS_ERROR_CORRUPT, if the reader is damaged. */
bool txs_reader_check(const txs_reader *reader, GError **error);
