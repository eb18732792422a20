#include "api/base/writer.h"

#include "api/base/decimal.h"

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
                        .buffer = g_malloc(BUFFER_BYTES)};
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
        writer->sink(writer->context, writer->buffer, writer->used, &writer->error);
    }
    writer->used = 0;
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
    g_free(writer->buffer);
    json_decref(writer->first_row);
    g_clear_error(&writer->error);
    *writer = (txs_writer){0};
}

/* Has the shape of jansson's callback, for which anything but 0 ends the dump. */
static int append(const char *data, size_t size, void *context)
{
    txs_writer *writer = context;
    while (size > BUFFER_BYTES - writer->used) {
        size_t part = BUFFER_BYTES - writer->used;
        memcpy(writer->buffer + writer->used, data, part);
        writer->used += part;
        data += part;
        size -= part;
        txs_control_check(writer->control, &writer->error);
        flush(writer);
    }
    memcpy(writer->buffer + writer->used, data, size);
    writer->used += size;
    return txs_writer_ok(writer) ? 0 : -1;
}

void txs_write(txs_writer *writer, const char *text)
{
    append(text, strlen(text), writer);
}

void txs_write_bytes(txs_writer *writer, GBytes *bytes)
{
    if (g_bytes_get_size(bytes) > 0) {
        append(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), writer);
    }
}

static void write_string(txs_writer *writer, const char *text, size_t length)
{
    bool plain = true;
    for (size_t i = 0; i < length; i++) {
        plain &= (guchar)text[i] >= ' ' && text[i] != '"' && text[i] != '\\';
    }
    if (plain) {
        txs_write(writer, "\"");
        append(text, length, writer);
        txs_write(writer, "\"");
    } else {
        g_autoptr(json_t) string = json_stringn(text, length);
        json_dump_callback(string, append, writer, JSON_ENCODE_ANY);
    }
}

/* Room for a few bytes, of which the caller adds those that it fills to `used`. */
static char *room_for(txs_writer *writer, size_t size)
{
    if (size > BUFFER_BYTES - writer->used) {
        txs_control_check(writer->control, &writer->error);
        flush(writer);
    }
    return writer->buffer + writer->used;
}

/* Fifteen digits print 0.1 as it was typed. The point keeps it a real when it is read back. */
static void write_real(txs_writer *writer, double value)
{
    char *text = room_for(writer, TXS_DECIMAL_BYTES);
    writer->used += txs_decimal_write(value, text);
    bool plainly_real = fabs(value - rint(value)) > 1e-13 * fabs(value);
    if (!plainly_real && strpbrk(text, ".e") == NULL) {
        txs_write(writer, ".0");
    }
}

static void write_integer(txs_writer *writer, json_int_t value)
{
    const json_int_t exact = 100000000000000; /* in fifteen digits */
    char *text = room_for(writer, TXS_DECIMAL_BYTES);
    writer->used += value > -exact && value < exact
                        ? txs_decimal_write((double)value, text)
                        : (size_t)snprintf(text, TXS_DECIMAL_BYTES, "%" JSON_INTEGER_FORMAT, value);
}

static void write_members(txs_writer *writer, json_t *object)
{
    const char *separator = "";
    for (void *i = json_object_iter(object); i != NULL; i = json_object_iter_next(object, i)) {
        txs_write(writer, separator);
        write_string(writer, json_object_iter_key(i), json_object_iter_key_len(i));
        txs_write(writer, ":");
        txs_write_json(writer, json_object_iter_value(i));
        separator = ",";
    }
}

/* jansson's own dump is several times slower, for its numbers and its search for cycles. */
void txs_write_json(txs_writer *writer, const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        txs_write(writer, "{");
        write_members(writer, (json_t *)value);
        txs_write(writer, "}");
        break;
    case JSON_ARRAY:
        txs_write(writer, "[");
        for (size_t i = 0; i < json_array_size(value) && txs_writer_ok(writer); i++) {
            append(",", i > 0, writer);
            txs_write_json(writer, json_array_get(value, i));
        }
        txs_write(writer, "]");
        break;
    case JSON_STRING:
        write_string(writer, json_string_value(value), json_string_length(value));
        break;
    case JSON_REAL:
        write_real(writer, json_real_value(value));
        break;
    case JSON_INTEGER:
        write_integer(writer, json_integer_value(value));
        break;
    default:
        txs_write(writer, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
    }
}

char *txs_json_text(const json_t *value)
{
    GString *text = g_string_new(NULL);
    g_auto(txs_writer) writer = txs_writer_to_string(text);
    txs_write_json(&writer, value);
    flush(&writer);
    return g_string_free(text, FALSE);
}

GBytes *txs_json_dump(const json_t *value)
{
    char *text = txs_json_text(value);
    return g_bytes_new_take(text, strlen(text));
}

void txs_write_object_start(txs_writer *writer, const json_t *members, const char *last_key)
{
    txs_write(writer, "{");
    write_members(writer, (json_t *)members);
    txs_write(writer, json_object_size(members) > 0 ? "," : "");
    write_string(writer, last_key, strlen(last_key));
    txs_write(writer, ":");
}

static void write_key(txs_members *members, const char *key)
{
    size_t length = strlen(key);
    char *start = room_for(members->writer, length + 4);
    char *at = mempcpy(start, ",", 1);
    at -= !members->begun;
    *at++ = '"';
    at = mempcpy(mempcpy(at, key, length), "\":", 2);
    members->writer->used += (size_t)(at - start);
    members->begun = true;
}

void txs_put_json(txs_members *members, const char *key, json_t *value)
{
    if (members->object != NULL) {
        json_object_set_new_nocheck(members->object, key, value);
        return;
    }
    write_key(members, key);
    txs_write_json(members->writer, value);
    json_decref(value);
}

void txs_put_number(txs_members *members, const char *key, double value)
{
    if (members->object != NULL || !isfinite(value)) {
        txs_put_json(members, key, txs_json_number(value));
        return;
    }
    write_key(members, key);
    write_real(members->writer, value);
}

void txs_put_text(txs_members *members, const char *key, const char *text)
{
    if (members->object != NULL) {
        txs_put_json(members, key, json_string(text));
        return;
    }
    write_key(members, key);
    write_string(members->writer, text, strlen(text));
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
    char text[TXS_DECIMAL_BYTES];
    txs_decimal_write(value, text);
    if (writer->exact && g_ascii_strtod(text, NULL) != value) {
        g_ascii_dtostr(text, sizeof text, value);
    }
    txs_write(writer, text);
}

void txs_write_cell(txs_writer *writer, const json_t *value)
{
    if (json_is_string(value)) {
        txs_write_text_cell(writer, json_string_value(value));
    } else if (json_is_array(value)) {
        g_autoptr(GString) joined = g_string_new("");
        for (size_t k = 0; k < json_array_size(value); k++) {
            g_string_append_printf(joined, "%s%s", k > 0 ? "|" : "",
                                   json_string_value(json_array_get(value, k)));
        }
        txs_write_text_cell(writer, joined->str);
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

void txs_writer_add_column(txs_writer *writer, const char *name, const char *text)
{
    writer->last_cell = name;
    writer->last_values = text;
}

void txs_write_row_end(txs_writer *writer)
{
    if (writer->last_cell != NULL) {
        txs_write_text_cell(writer, writer->last_cell);
        writer->last_cell = writer->last_values;
    }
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
