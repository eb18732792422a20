#include "api/base/json.h"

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

static json_t *remedy_value_json(GVariant *value)
{
    if (g_variant_is_of_type(value, G_VARIANT_TYPE_STRING)) {
        return json_string(g_variant_get_string(value, NULL));
    }
    if (g_variant_is_of_type(value, G_VARIANT_TYPE_BOOLEAN)) {
        return json_boolean(g_variant_get_boolean(value));
    }
    if (g_variant_is_of_type(value, G_VARIANT_TYPE_DOUBLE)) {
        return txs_json_number(g_variant_get_double(value));
    }
    bool keyed = g_variant_is_of_type(value, G_VARIANT_TYPE_DICTIONARY);
    g_autoptr(json_t) items = keyed ? json_object() : json_array();
    for (size_t k = 0; k < g_variant_n_children(value); k++) {
        g_autoptr(GVariant) child = g_variant_get_child_value(value, k);
        g_autoptr(json_t) item = remedy_value_json(child);
        if (keyed) {
            json_object_set(items, json_string_value(json_array_get(item, 0)),
                            json_array_get(item, 1));
        } else {
            json_array_append(items, item);
        }
    }
    bool wrapped = g_variant_is_of_type(value, G_VARIANT_TYPE_VARIANT) ||
                   g_variant_is_of_type(value, G_VARIANT_TYPE_MAYBE);
    return wrapped ? json_pack("O?", json_array_get(items, 0)) : json_incref(items);
}

/* `choices` repeats the remedies that are texts for the diagnostic's own field. */
static void set_remedies(json_t *item, const txs_diagnostic *diagnostic)
{
    json_t *remedies = json_array();
    g_autoptr(json_t) choices = json_array();
    for (size_t k = 0; k < diagnostic->remedies->len; k++) {
        const txs_remedy *remedy = &g_array_index(diagnostic->remedies, txs_remedy, k);
        json_t *entry = json_object();
        json_t *value = remedy_value_json(remedy->value);
        set_message(entry, "field", remedy->field != NULL ? remedy->field : "");
        json_object_set_new(entry, "value", value);
        json_array_append_new(remedies, entry);
        if (json_is_string(value) && g_strcmp0(remedy->field, diagnostic->field) == 0) {
            json_array_append(choices, value);
        }
    }
    json_object_set_new(item, "remedies", remedies);
    if (json_array_size(choices) > 0) {
        json_object_set(item, "choices", choices);
    }
}

json_t *txs_json_diagnostics(const GPtrArray *diagnostics)
{
    static const char *const severities[] = {[TXS_NOTE] = "note",
                                             [TXS_WARNING] = "warning",
                                             [TXS_BLOCKS_SELECTION] = "blocker",
                                             [TXS_BLOCKER] = "blocker"};
    json_t *array = json_array();
    for (size_t i = 0; i < diagnostics->len; i++) {
        const txs_diagnostic *own = diagnostics->pdata[i];
        json_t *item = json_object();
        set_message(item, "code", own->code);
        set_message(item, "severity", severities[own->severity]);
        set_message(item, "message", own->message);
        set_message(item, "field", own->field);
        set_message(item, "file", own->file);
        if (own->row > 0) {
            json_object_set_new(item, "row", txs_json_size(own->row));
        }
        set_message(item, "column", own->column);
        set_remedies(item, own);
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
        json_object_set_new(problem, "errors", txs_json_diagnostics(faults));
    }
    return problem;
}
