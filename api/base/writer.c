#include "api/base/writer.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define BUFFER_BYTES ((size_t)64 << 10)

txs_writer txs_writer_to(txs_sink sink, void *context, txs_control control)
{
    return (txs_writer){.sink = sink,
                        .context = context,
                        .control = control,
                        .separator = '\t',
                        .buffer = g_string_new(NULL)};
}

static bool append_to_string(void *text, const char *data, size_t size,
                             GError **error G_GNUC_UNUSED)
{
    g_string_append_len(text, data, (gssize)size);
    return true;
}

txs_writer txs_writer_to_string(GString *text)
{
    return txs_writer_to(append_to_string, text, (txs_control){0});
}

static bool print(void *stream, const char *data, size_t size, GError **error)
{
    return (fwrite(data, 1, size, stream) == size && fflush(stream) == 0) ||
           txs_fail(error, TXS_ERROR_INTERNAL, "The output cannot be written: %s.",
                    g_strerror(errno));
}

txs_writer txs_writer_to_stream(FILE *stream)
{
    return txs_writer_to(print, stream, (txs_control){0});
}

bool txs_writer_ok(const txs_writer *writer)
{
    return writer->error == NULL;
}

static void flush(txs_writer *writer)
{
    if (txs_writer_ok(writer)) {
        writer->sink(writer->context, writer->buffer->str, writer->buffer->len, &writer->error);
    }
    g_string_truncate(writer->buffer, 0);
}

bool txs_writer_finish(txs_writer *writer, GError **error)
{
    flush(writer);
    if (txs_writer_ok(writer)) {
        return true;
    }
    g_propagate_error(error, g_error_copy(writer->error));
    return false;
}

void txs_writer_clear(txs_writer *writer)
{
    if (writer->buffer != NULL) {
        g_string_free(writer->buffer, true);
    }
    json_decref(writer->first_row);
    g_clear_error(&writer->error);
    *writer = (txs_writer){0};
}

/* Has the shape of jansson's callback, for which anything but 0 ends the dump. */
static int append(const char *data, size_t size, void *context)
{
    txs_writer *writer = context;
    g_string_append_len(writer->buffer, data, (gssize)size);
    if (writer->buffer->len >= BUFFER_BYTES) {
        txs_control_check(writer->control, &writer->error);
        flush(writer);
    }
    return txs_writer_ok(writer) ? 0 : -1;
}

void txs_write(txs_writer *writer, const char *text)
{
    append(text, strlen(text), writer);
}

void txs_write_json(txs_writer *writer, const json_t *value)
{
    json_dump_callback(value, append, writer, TXS_JSON_STYLE);
}

void txs_write_object_start(txs_writer *writer, const json_t *members, const char *last_key)
{
    g_autoptr(json_t) key = json_string(last_key);
    txs_write(writer, "{");
    json_dump_callback(members, append, writer, TXS_JSON_STYLE | JSON_EMBED);
    txs_write(writer, json_object_size(members) > 0 ? "," : "");
    txs_write_json(writer, key);
    txs_write(writer, ":");
}

static void begin_cell(txs_writer *writer)
{
    append(&writer->separator, writer->in_row, writer);
    writer->in_row = true;
}

const char *txs_cell_guard(const char *text)
{
    char first = text[strspn(text, " \t\r\n")];
    return first != '\0' && strchr("=+-@", first) != NULL ? "'" : "";
}

void txs_write_text_cell(txs_writer *writer, const char *text)
{
    /* Spreadsheets in some locales also split at commas and semicolons, unless they are quoted. */
    bool quoted = strpbrk(text, "\t\r\n\",;") != NULL;
    begin_cell(writer);
    txs_write(writer, quoted ? "\"" : "");
    txs_write(writer, txs_cell_guard(text));
    for (const char *quote; (quote = strchr(text, '"')) != NULL; text = quote + 1) {
        append(text, (size_t)(quote - text), writer);
        txs_write(writer, "\"\"");
    }
    txs_write(writer, text);
    txs_write(writer, quoted ? "\"" : "");
}

void txs_write_number_cell(txs_writer *writer, double value)
{
    begin_cell(writer);
    if (value == 0 || !isfinite(value)) {
        txs_write(writer, value == 0 ? "0" : "NA");
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", value);
    if (writer->exact && g_ascii_strtod(text, NULL) != value) {
        g_ascii_dtostr(text, sizeof text, value);
    }
    txs_write(writer, text);
}

void txs_write_cell(txs_writer *writer, const json_t *value)
{
    if (json_is_string(value)) {
        txs_write_text_cell(writer, json_string_value(value));
    } else if (json_is_boolean(value)) {
        txs_write_text_cell(writer, json_is_true(value) ? "true" : "false");
    } else {
        txs_write_number_cell(writer, json_is_number(value) ? json_number_value(value) : NAN);
    }
}

void txs_write_text_cells(txs_writer *writer, const char *const *texts)
{
    for (; texts != NULL && *texts != NULL; texts++) {
        txs_write_text_cell(writer, *texts);
    }
}

void txs_write_row_end(txs_writer *writer)
{
    txs_write(writer, "\n");
    writer->in_row = false;
}

void txs_write_row(txs_writer *writer, json_t *row)
{
    json_t *first = writer->first_row;
    if (first == NULL) {
        first = writer->first_row = json_incref(row);
        for (void *i = json_object_iter(first); i != NULL; i = json_object_iter_next(first, i)) {
            txs_write_text_cell(writer, json_object_iter_key(i));
        }
        txs_write_row_end(writer);
    }
    for (void *i = json_object_iter(first); i != NULL; i = json_object_iter_next(first, i)) {
        txs_write_cell(writer, json_object_get(row, json_object_iter_key(i)));
    }
    txs_write_row_end(writer);
    json_decref(row);
}

void txs_write_rows(txs_writer *writer, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows) && txs_writer_ok(writer); i++) {
        txs_write_row(writer, json_incref(json_array_get(rows, i)));
    }
}
