#include "api/base/stored_json.h"

#include "api/base/decimal.h"

#include <string.h>

#define BYTES_BETWEEN_CHECKS (1 << 20)
#define DEEPEST 64

/* The text ends with a brace, which ends every number and word before `end`. */
typedef struct {
    const char *at;
    const char *end;
    const char *checked;
    txs_control control;
    GError **error;
} reader;

static bool take(reader *in, char expected)
{
    bool found = in->at < in->end && *in->at == expected;
    in->at += found;
    return found;
}

/* From past the opening quote. Strings with an escape are left to jansson. */
static json_t *read_string(reader *in)
{
    const char *start = in->at;
    bool plain = true;
    for (; in->at < in->end && *in->at != '"'; in->at++) {
        if (*in->at == '\\' && in->at + 1 < in->end) {
            plain = false;
            in->at++;
        }
    }
    size_t length = (size_t)(in->at - start);
    return !take(in, '"') ? NULL
           : plain        ? json_stringn(start, length)
                          : json_loadb(start - 1, length + 2, JSON_DECODE_ANY, NULL);
}

static json_t *read_scalar(reader *in)
{
    const char *start = in->at;
    if (*start == 'n' || *start == 't' || *start == 'f') {
        const char *word = *start == 'n' ? "null" : *start == 't' ? "true" : "false";
        bool whole = strncmp(start, word, strlen(word)) == 0;
        in->at += whole ? strlen(word) : 0;
        return !whole ? NULL : *start == 'n' ? json_null() : json_boolean(*start == 't');
    }
    const char *digits_end = start + (*start == '-');
    while (g_ascii_isdigit(*digits_end)) {
        digits_end++;
    }
    if (*digits_end == '.' || *digits_end == 'e') {
        return json_real(txs_decimal_read(start, &in->at));
    }
    in->at = digits_end;
    return digits_end > start ? json_integer(g_ascii_strtoll(start, NULL, 10)) : NULL;
}

static json_t *read_value(reader *in, int depth);

static bool read_item(reader *in, json_t *holder, int depth)
{
    if (in->at - in->checked > BYTES_BETWEEN_CHECKS) {
        in->checked = in->at;
        if (!txs_control_check(in->control, in->error)) {
            return false;
        }
    }
    if (json_is_array(holder)) {
        return json_array_append_new(holder, read_value(in, depth)) == 0;
    }
    g_autoptr(json_t) key = take(in, '"') ? read_string(in) : NULL;
    return key != NULL && take(in, ':') &&
           json_object_set_new_nocheck(holder, json_string_value(key), read_value(in, depth)) == 0;
}

static json_t *read_value(reader *in, int depth)
{
    if (in->at == in->end || depth > DEEPEST) {
        return NULL;
    }
    if (take(in, '"')) {
        return read_string(in);
    }
    g_autoptr(json_t) holder = take(in, '[') ? json_array() : take(in, '{') ? json_object() : NULL;
    if (holder == NULL) {
        return read_scalar(in);
    }
    char closing = json_is_array(holder) ? ']' : '}';
    for (bool first = true; !take(in, closing); first = false) {
        if (!(first || take(in, ',')) || !read_item(in, holder, depth + 1)) {
            return NULL;
        }
    }
    return g_steal_pointer(&holder);
}

json_t *txs_stored_json_read(GBytes *text, txs_control control, GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);
    if (size > 0 && data[size - 1] == '}') {
        reader in = {data, data + size, data, control, error};
        g_autoptr(json_t) value = read_value(&in, 0);
        if (value != NULL && in.at == in.end) {
            return g_steal_pointer(&value);
        }
    }
    txs_fail(error, TXS_ERROR_CORRUPT, "The stored result is damaged.");
    return NULL;
}
