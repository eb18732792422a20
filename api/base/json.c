#include "api/base/json.h"

#include "core/base/notices.h"

#include <math.h>
#include <string.h>

json_t *txs_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void txs_json_set_number(json_t *object, const char *key, double value)
{
    json_object_set_new_nocheck(object, key, txs_json_number(value));
}

json_t *txs_json_numbers(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, txs_json_number(values[i]));
    }
    return array;
}

json_t *txs_json_size(size_t value)
{
    return json_integer((json_int_t)value);
}

json_t *txs_json_texts(char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, json_string(texts[i]));
    }
    return array;
}

/* Messages quote users' bytes, which need not be UTF-8. */
static void set_message(json_t *object, const char *key, const char *text)
{
    if (text != NULL) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        json_object_set_new(object, key, json_string(valid));
    }
}

json_t *txs_json_notices(const GPtrArray *notices)
{
    json_t *array = json_array();
    for (size_t i = 0; i < notices->len; i++) {
        const txs_notice *notice = notices->pdata[i];
        json_t *item = json_object();
        set_message(item, "code", notice->code);
        set_message(item, "message", notice->message);
        set_message(item, "file", notice->file);
        json_array_append_new(array, item);
    }
    return array;
}

double txs_json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

size_t txs_json_get_size(const json_t *object, const char *key)
{
    return (size_t)txs_json_get_number(object, key);
}

const char *txs_json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char **txs_json_get_texts(const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    const char **texts =
        json_is_array(list) ? g_new0(const char *, json_array_size(list) + 1) : NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        texts[i] = json_string_value(json_array_get(list, i));
    }
    return texts;
}

json_t *txs_json_parse(GBytes *text, GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);
    const char mark[] = "\xef\xbb\xbf";
    size_t skipped = size >= 3 && memcmp(data, mark, 3) == 0 ? 3 : 0;
    json_error_t fault;
    json_t *value =
        json_loadb(size > 0 ? data + skipped : "", size - skipped, JSON_REJECT_DUPLICATES, &fault);
    if (value == NULL) {
        txs_add_fault(error, (txs_place){.row = (size_t)MAX(fault.line, 0)}, "invalid_json",
                      "This is not valid JSON: %s, at line %d, column %d.", fault.text, fault.line,
                      fault.column);
    }
    return value;
}

double txs_json_tree_bytes(GBytes *text)
{
    /* What jansson allocates for an object, a list, a key, a value and half a string. */
    static const guint8 bytes_for[G_MAXUINT8 + 1] = {
        ['{'] = 240, ['['] = 176, [':'] = 96, [','] = 48, ['"'] = 20};
    size_t size = 0;
    const guint8 *data = g_bytes_get_data(text, &size);
    size_t bytes = size;
    for (size_t i = 0; i < size; i++) {
        bytes += bytes_for[data[i]];
    }
    return (double)bytes;
}

static json_t *fault_json(const txs_fault *fault)
{
    json_t *item = json_object();
    set_message(item, "code", fault->code);
    set_message(item, "message", fault->message);
    set_message(item, "field", fault->field);
    set_message(item, "file", fault->file);
    if (fault->row > 0) {
        json_object_set_new(item, "row", txs_json_size(fault->row));
    }
    set_message(item, "column", fault->column);
    if (fault->choices != NULL) {
        json_object_set_new(item, "choices",
                            txs_json_texts(fault->choices, g_strv_length(fault->choices)));
    }
    return item;
}

json_t *txs_json_problem(const GError *error)
{
    static const struct {
        int status;
        const char *title;
    } kinds[] = {
        [TXS_ERROR_INVALID] = {422, "Unprocessable Content"},
        [TXS_ERROR_NOT_FOUND] = {404, "Not Found"},
        [TXS_ERROR_CONFLICT] = {409, "Conflict"},
        [TXS_ERROR_LIMIT] = {413, "Content Too Large"},
        [TXS_ERROR_CANCELLED] = {409, "Conflict"},
        [TXS_ERROR_CORRUPT] = {500, "Internal Server Error"},
        [TXS_ERROR_INTERNAL] = {500, "Internal Server Error"},
    };
    int code = error->domain == TXS_ERROR ? error->code : TXS_ERROR_INTERNAL;
    json_t *problem = json_pack("{s:s, s:s, s:i}", "type", "about:blank", "title",
                                kinds[code].title, "status", kinds[code].status);
    size_t count = txs_error_fault_count(error);
    g_autofree char *detail = count > 1
                                  ? g_strdup_printf("%s (%zu faults in all)", error->message, count)
                                  : g_strdup(error->message);
    set_message(problem, "detail", detail);
    const GPtrArray *faults = txs_error_faults(error);
    if (faults != NULL) {
        json_t *list = json_array();
        for (size_t i = 0; i < faults->len; i++) {
            json_array_append_new(list, fault_json(faults->pdata[i]));
        }
        json_object_set_new(problem, "errors", list);
    }
    return problem;
}
