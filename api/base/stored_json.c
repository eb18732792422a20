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

static bool may_go_on(reader *in)
{
    if (in->at - in->checked <= BYTES_BETWEEN_CHECKS) {
        return true;
    }
    in->checked = in->at;
    return txs_control_check(in->control, in->error);
}

static bool read_item(reader *in, json_t *holder, int depth)
{
    if (!may_go_on(in)) {
        return false;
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

/* Moves past a string, a list or an object, and builds nothing. */
static bool skip_nested(reader *in)
{
    size_t depth = 0;
    bool quoted = false;
    do {
        char next = *in->at++;
        if (quoted) {
            quoted = next != '"';
            in->at += next == '\\' && in->at < in->end;
        } else {
            quoted = next == '"';
            depth += (size_t)(next == '[' || next == '{') - (size_t)(next == ']' || next == '}');
        }
    } while (in->at < in->end && (quoted || depth > 0));
    return !quoted && depth == 0;
}

static bool skip_value(reader *in)
{
    if (in->at < in->end && (*in->at == '"' || *in->at == '[' || *in->at == '{')) {
        return skip_nested(in);
    }
    g_autoptr(json_t) scalar = read_value(in, 0);
    return scalar != NULL;
}

typedef struct {
    GBytes *text;
    GPtrArray *starts; /* of the items, in the text */
} stored_list;

static void free_list(void *source)
{
    stored_list *list = source;
    g_bytes_unref(list->text);
    g_ptr_array_unref(list->starts);
    g_free(list);
}

static reader reader_of(GBytes *text, txs_control control, GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);
    return (reader){data, data + size, data, control, error};
}

static json_t *stored_item(const void *source, size_t index)
{
    const stored_list *list = source;
    reader in = reader_of(list->text, (txs_control){0}, NULL);
    in.at = list->starts->pdata[index];
    return read_value(&in, 0);
}

static double tree_bytes(const char *start, const char *end)
{
    g_autoptr(GBytes) part = g_bytes_new_static(start, (size_t)(end - start));
    return txs_json_tree_bytes(part);
}

/* Adds to *bytes what the index and the longest item take. */
static bool index_list(reader *in, GBytes *text, const char *name, txs_output *output,
                       double *bytes)
{
    stored_list *list = g_new(stored_list, 1);
    *list = (stored_list){g_bytes_ref(text), g_ptr_array_new()};
    const char *longest = in->at;
    ptrdiff_t most = 0;
    bool sound = take(in, '[');
    while (sound && !take(in, ']')) {
        sound = (list->starts->len == 0 || take(in, ',')) && may_go_on(in);
        const char *start = in->at;
        sound = sound && skip_value(in);
        g_ptr_array_add(list->starts, (char *)start);
        longest = in->at - start > most ? start : longest;
        most = MAX(most, in->at - start);
    }
    *bytes += tree_bytes(longest, longest + most) + 2.0 * sizeof(void *) * list->starts->len;
    txs_output_set_list(
        output, (txs_long_list){name, list->starts->len, stored_item, list, free_list, NULL});
    return sound;
}

/* Indexes the long lists, and notes where the other members start and what they will take. */
static bool survey(reader *in, GBytes *text, const char *const *long_lists, txs_output *output,
                   GPtrArray *members, double *bytes)
{
    bool sound = take(in, '{');
    for (bool first = true; sound && !take(in, '}'); first = false) {
        sound = first || take(in, ',');
        const char *start = in->at;
        g_autoptr(json_t) key = sound && take(in, '"') ? read_string(in) : NULL;
        if (key == NULL || !take(in, ':')) {
            return false;
        }
        gssize list = txs_find_name(long_lists, json_string_value(key));
        if (list >= 0) {
            sound = index_list(in, text, long_lists[list], output, bytes);
        } else {
            sound = skip_value(in);
            g_ptr_array_add(members, (char *)start);
            *bytes += tree_bytes(start, in->at);
        }
    }
    return sound && in->at == in->end;
}

bool txs_stored_json_read(txs_output *output, GBytes *text, const char *const *long_lists,
                          txs_control control, GError **error)
{
    *output = (txs_output){.result = json_object()};
    reader in = reader_of(text, control, error);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    double bytes = 0;
    bool sound = in.at < in.end && in.end[-1] == '}' &&
                 survey(&in, text, long_lists, output, members, &bytes) &&
                 txs_control_reserve(control, bytes, error);
    for (guint i = 0; sound && i < members->len; i++) {
        in.checked = in.at = members->pdata[i];
        sound = read_item(&in, output->result, 1);
    }
    return sound || txs_fail(error, TXS_ERROR_CORRUPT, "The stored result is damaged.");
}
