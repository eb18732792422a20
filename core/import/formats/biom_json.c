/* BIOM 1.0. A tree of the whole document would take dozens of times its size, so the matrix is read
 * in place, and jansson gets one small value at a time. */
#include "core/import/formats/formats.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    MAX_VALUE_BYTES = 1 << 20,
    ROWS_PER_CHECK = 1 << 12,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    txs_matrix *matrix;
    const char *start;
    const char *at;
    const char *end;
    const char *data; /* where the matrix starts; it is read once its type is known */
    const char *data_end;
    bool dense;
    bool typed;
    GError **error;
} cursor;

static bool fail(cursor *json, const char *problem)
{
    g_autofree char *reason = g_strdup_printf("%s, at byte %td", problem, json->at - json->start);
    return txs_fail_damaged(json->error, json->matrix->name, reason);
}

static bool take(cursor *json, char wanted)
{
    while (json->at < json->end && g_ascii_isspace(*json->at)) {
        json->at++;
    }
    bool found = json->at < json->end && *json->at == wanted;
    json->at += found;
    return found;
}

static bool expect(cursor *json, char wanted)
{
    char problem[] = "? is missing";
    problem[0] = wanted;
    return take(json, wanted) || fail(json, problem);
}

/* Python writes NaN and Infinity, which JSON lacks. This is the object or list at the cursor with
 * zeros of the same length in their place, so that positions in it still hold. */
static GString *copy_without_nans(const cursor *json)
{
    GString *copy = g_string_new(NULL);
    size_t depth = 0;
    bool quoted = false;
    for (const char *at = json->at; at < json->end && copy->len < MAX_VALUE_BYTES; at++) {
        if (!quoted && (*at == 'N' || *at == 'I')) {
            for (g_string_append_c(copy, '0'); at + 1 < json->end && g_ascii_isalpha(at[1]); at++) {
                g_string_append_c(copy, ' ');
            }
            continue;
        }
        g_string_append_c(copy, *at);
        if (quoted && *at == '\\' && at + 1 < json->end) {
            g_string_append_c(copy, *++at);
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (!quoted && (*at == '{' || *at == '[')) {
            depth++;
        } else if (!quoted && (*at == '}' || *at == ']') && --depth == 0) {
            break;
        }
    }
    return copy;
}

static json_t *take_value(cursor *json)
{
    const size_t flags = JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL;
    take(json, ' ');
    bool nests = json->at < json->end && (*json->at == '{' || *json->at == '[');
    g_autoptr(GString) copy = nests ? copy_without_nans(json) : NULL;
    json_error_t outcome;
    json_t *value = nests
                        ? json_loadb(copy->str, copy->len, flags, &outcome)
                        : json_loadb(json->at, MIN((size_t)(json->end - json->at), MAX_VALUE_BYTES),
                                     flags, &outcome);
    if (value == NULL) {
        fail(json, outcome.text);
    } else {
        json->at += outcome.position;
    }
    return value;
}

/* R writes a single value as a list of one. */
static const json_t *unboxed(const json_t *value)
{
    return json_array_size(value) == 1 ? json_array_get(value, 0) : value;
}

static void append_names(GString *lineage, const json_t *names)
{
    g_string_append(lineage, json_is_string(names) ? json_string_value(names) : "");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        g_string_append_printf(lineage, "%s;", name != NULL ? name : "");
    }
}

/* The lineage is a member of the metadata, a member per rank or, from R, the metadata itself. */
static void add_lineage(txs_matrix *matrix, json_t *metadata)
{
    g_autoptr(GString) lineage = g_string_new(NULL);
    g_autoptr(GString) by_rank = g_string_new(NULL);
    append_names(lineage, metadata);
    for (void *i = json_object_iter(metadata); i != NULL && lineage->len == 0;
         i = json_object_iter_next(metadata, i)) {
        const char *key = json_object_iter_key(i);
        const char *name = json_string_value(unboxed(json_object_iter_value(i)));
        if (txs_names_lineage(key)) {
            append_names(lineage, json_object_iter_value(i));
        } else if (txs_rank_letter(key) != '\0' || txs_names_level(key)) {
            txs_lineage_append(by_rank, txs_rank_letter(key), name != NULL ? name : "");
        }
    }
    g_ptr_array_add(
        matrix->lineages,
        (char *)txs_keep_text(matrix->store, (lineage->len > 0 ? lineage : by_rank)->str));
}

static bool read_ids(cursor *json, txs_side side)
{
    txs_matrix *matrix = json->matrix;
    if (!expect(json, '[')) {
        return false;
    }
    if (take(json, ']')) {
        return true;
    }
    do {
        g_autoptr(json_t) item = take_value(json);
        const json_t *id = unboxed(json_object_get(item, "id"));
        if (!json_is_string(id) && !json_is_number(id)) {
            return item != NULL && fail(json, "a row or column has no id");
        }
        if (matrix->ids[side]->len == matrix->max_side) {
            return txs_fail_limit(json->error, matrix->name, matrix->max_side, "rows or columns");
        }
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        txs_matrix_add_id(matrix, side,
                          json_is_string(id)
                              ? json_string_value(id)
                              : g_ascii_dtostr(number, sizeof number, json_number_value(id)));
        if (side == TXS_ROWS) {
            add_lineage(matrix, json_object_get(item, "metadata"));
        }
    } while (take(json, ','));
    return expect(json, ']');
}

static bool skip_data(cursor *json)
{
    json->data = json->at;
    if (!expect(json, '[')) {
        return false;
    }
    size_t depth = 1;
    for (; json->at < json->end && depth > 0; json->at++) {
        depth += *json->at == '[';
        depth -= *json->at == ']';
    }
    json->data_end = json->at;
    return depth == 0 || fail(json, "the data do not end");
}

static bool read_member(cursor *json, const char *key)
{
    if (strcmp(key, "rows") == 0 || strcmp(key, "columns") == 0) {
        return read_ids(json, *key == 'r' ? TXS_ROWS : TXS_COLUMNS);
    }
    if (strcmp(key, "data") == 0) {
        return skip_data(json);
    }
    g_autoptr(json_t) value = take_value(json);
    const char *type = json_string_value(unboxed(value));
    if (strcmp(key, "matrix_type") == 0 && type != NULL) {
        json->dense = txs_name_is(type, "dense");
        json->typed = json->dense || txs_name_is(type, "sparse");
    }
    return value != NULL;
}

static bool take_number(cursor *json, double *value)
{
    char text[64];
    size_t length = 0;
    take(json, ' ');
    while (json->at < json->end && length + 1 < sizeof text && *json->at != ',' &&
           *json->at != ']' && !g_ascii_isspace(*json->at)) {
        text[length++] = *json->at++;
    }
    text[length] = '\0';
    *value = txs_parse_number(text, TXS_MARK_PLAIN);
    return !isnan(*value) || fail(json, "an abundance is not a number");
}

static bool is_index(double value, const GPtrArray *ids)
{
    return value >= 0 && value < ids->len && value == floor(value);
}

static bool read_triple(cursor *json)
{
    txs_matrix *matrix = json->matrix;
    double row = 0;
    double column = 0;
    double value = 0;
    if (!take_number(json, &row) || !expect(json, ',') || !take_number(json, &column) ||
        !expect(json, ',') || !take_number(json, &value)) {
        return false;
    }
    if (!is_index(row, matrix->ids[TXS_ROWS]) || !is_index(column, matrix->ids[TXS_COLUMNS])) {
        return fail(json, "a value lies outside the table");
    }
    return txs_matrix_add(matrix, (size_t)row, (size_t)column, value, json->error);
}

static bool read_dense_row(cursor *json, size_t row)
{
    txs_matrix *matrix = json->matrix;
    if (row >= matrix->ids[TXS_ROWS]->len) {
        return fail(json, "there are more rows than ids");
    }
    for (size_t column = 0; column < matrix->ids[TXS_COLUMNS]->len; column++) {
        double value = 0;
        if ((column > 0 && !expect(json, ',')) || !take_number(json, &value) ||
            !txs_matrix_add(matrix, row, column, value, json->error)) {
            return false;
        }
    }
    return true;
}

static bool read_data(cursor *json, txs_control control)
{
    json->at = json->data;
    json->end = json->data_end;
    take(json, '[');
    size_t count = 0;
    for (const char *reported = json->at; !take(json, ']'); count++) {
        if ((count > 0 && !expect(json, ',')) || !expect(json, '[') ||
            !(json->dense ? read_dense_row(json, count) : read_triple(json)) ||
            !expect(json, ']')) {
            return false;
        }
        if (json->dense || count % ROWS_PER_CHECK == 0) {
            txs_control_advance(control,
                                (double)(json->at - reported) / (double)(json->end - json->data));
            reported = json->at;
            if (!txs_control_check(control, json->error)) {
                return false;
            }
        }
    }
    return !json->dense || count == json->matrix->ids[TXS_ROWS]->len ||
           fail(json, "there are fewer rows than ids");
}

static bool read_json(txs_matrix *matrix, const txs_file *file, txs_control control,
                      GPtrArray *notices G_GNUC_UNUSED, GError **error)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(file->source->bytes, &size);
    cursor json = {.matrix = matrix, .start = text, .at = text, .end = text + size, .error = error};
    matrix->sample_side = TXS_COLUMNS;
    if (!expect(&json, '{')) {
        return false;
    }
    do {
        g_autoptr(json_t) key = take_value(&json);
        if (key == NULL || (!json_is_string(key) && !fail(&json, "a name is missing")) ||
            !expect(&json, ':') || !read_member(&json, json_string_value(key))) {
            return false;
        }
    } while (take(&json, ','));
    if (!expect(&json, '}')) {
        return false;
    }
    take(&json, ' ');
    if (json.at != json.end) {
        return fail(&json, "text follows the table");
    }
    if (json.data == NULL || !json.typed) {
        return txs_add_fault(error, (txs_place){.file = matrix->name}, "unsupported_format",
                             "%s is JSON, but no BIOM table: it needs rows, columns, data and a "
                             "matrix_type of sparse or dense.",
                             matrix->name);
    }
    return read_data(&json, control);
}

static bool is_json(const txs_file *file)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(file->source->bytes, &size);
    txs_trim(&text, &size);
    return size > 0 && *text == '{';
}

const txs_format txs_format_biom_json = {"biom_json", TXS_SEES_TEXT, is_json, read_json};
