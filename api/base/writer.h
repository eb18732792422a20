/* Writes tables and JSON piece by piece, so that no reply has to be whole in memory.
 *
 * A failure of the sink, or a cancellation, is kept until txs_writer_finish, and all that is
 * written in between is dropped. Long loops ask txs_writer_ok, to end early. */
#pragma once

#include "api/base/json.h"
#include "core/base/control.h"

typedef bool (*txs_sink)(void *context, const char *data, size_t size, GError **error);

typedef struct {
    txs_sink sink;
    void *context;
    txs_control control;
    char separator; /* of cells: a tab, unless it is set to another */
    bool exact;     /* numbers in cells get more than 15 digits where they need them to read back */
    bool in_row;
    const char *last_cell;   /* of the next row, or NULL */
    const char *last_values; /* that of the rows after it */
    json_t *first_row;
    char *buffer;
    size_t used;
    GError *error;
} txs_writer;

txs_writer txs_writer_to(txs_sink sink, void *context, txs_control control);
txs_writer txs_writer_to_string(GString *text);
txs_writer txs_writer_to_stream(FILE *stream);

bool txs_writer_ok(const txs_writer *writer);

/* Passes on what is left, and says whether all arrived. */
bool txs_writer_finish(txs_writer *writer, GError **error);
void txs_writer_clear(txs_writer *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(txs_writer, txs_writer_clear)

void txs_write(txs_writer *writer, const char *text);
void txs_write_bytes(txs_writer *writer, GBytes *bytes);
void txs_write_json(txs_writer *writer, const json_t *value);

/* The same, as new text. */
GBytes *txs_json_dump(const json_t *value);

/* The same, as a new string. */
char *txs_json_text(const json_t *value);

/* Opens a JSON object with these members, and begins one more. The caller writes that one's value
 * and closes the object. */
void txs_write_object_start(txs_writer *writer, const json_t *members, const char *last_key);

/* Takes a JSON object's members, into the `object` or else straight to the `writer`, which spares
 * building a tree for each of many rows. Keys must need no escapes. */
typedef struct {
    json_t *object;
    txs_writer *writer;
    bool begun;
} txs_members;

/* What is not finite becomes null. */
void txs_put_number(txs_members *members, const char *key, double value);
void txs_put_text(txs_members *members, const char *key, const char *text);
/* Takes the value's reference. */
void txs_put_json(txs_members *members, const char *key, json_t *value);

/* Ends each row of the coming table with the same text. Borrows both. */
void txs_writer_add_column(txs_writer *writer, const char *name, const char *text);

/* Cells that are safe to open in a spreadsheet. Text that it would run as a formula gets a leading
 * apostrophe, and text that it would split is quoted. Null, and what is not finite, is NA. */
void txs_write_text_cell(txs_writer *writer, const char *text);
void txs_write_number_cell(txs_writer *writer, double value);
/* A list of texts is joined with "|". */
void txs_write_cell(txs_writer *writer, const json_t *value);
/* The apostrophe that this text gets, or "". */
const char *txs_cell_guard(const char *text);
/* A cell for each text of a list that ends with NULL, or is NULL. */
void txs_write_text_cells(txs_writer *writer, const char *const *texts);
void txs_write_row_end(txs_writer *writer);

/* A row from a flat object, whose reference it takes. The first row's keys are the table's columns,
 * and are written before it. */
void txs_write_row(txs_writer *writer, json_t *row);
void txs_write_rows(txs_writer *writer, const json_t *rows);
