#include "server/http/query.h"

#include "api/base/schema.h"

#include <math.h>
#include <string.h>

typedef struct {
    const json_t *properties;
    json_t *query;
    GError **error;
} query_reader;

static const char *type_of(const json_t *schema)
{
    const char *reference = txs_json_get_text(schema, "$ref");
    return reference != NULL ? type_of(txs_schema_find(strrchr(reference, '/') + 1))
                             : txs_json_get_text(schema, "type");
}

/* Text that is not of the wanted type stays text, for the schema to refuse. */
static json_t *convert(const char *text, const char *type)
{
    if (g_strcmp0(type, "boolean") == 0) {
        if (*text == '\0' || g_ascii_strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0) {
            return json_true();
        }
        if (g_ascii_strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0) {
            return json_false();
        }
    } else if (g_strcmp0(type, "number") == 0 || g_strcmp0(type, "integer") == 0) {
        char *end = NULL;
        double number = g_ascii_strtod(text, &end);
        if (end != text && *end == '\0' && isfinite(number)) {
            return json_real(number);
        }
    }
    return json_string(text);
}

static enum MHD_Result read_parameter(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                      const char *key, size_t key_size, const char *value,
                                      size_t value_size)
{
    query_reader *reader = context;
    const char *text = value != NULL ? value : "";
    if (key_size == 0 && value_size == 0) {
        return MHD_YES;
    }
    if (!g_utf8_validate_len(key, key_size, NULL) || !g_utf8_validate_len(text, value_size, NULL)) {
        txs_add_fault(reader->error, TXS_FIELD(key), "invalid_value",
                      "The query is not percent-encoded UTF-8.");
    } else if (reader->properties == NULL) {
        txs_add_fault(reader->error, TXS_FIELD(key), "unknown_field",
                      "%s is not a known parameter. This route takes none.", key);
    } else if (json_object_get(reader->query, key) != NULL) {
        txs_add_fault(reader->error, TXS_FIELD(key), "repeated", "%s is given twice.", key);
    } else {
        json_object_set_new(reader->query, key,
                            convert(text, type_of(json_object_get(reader->properties, key))));
    }
    return MHD_YES;
}

json_t *txs_query_read(struct MHD_Connection *connection, const char *schema, GError **error)
{
    g_autoptr(json_t) query = json_object();
    query_reader reader = {schema != NULL ? json_object_get(txs_schema_find(schema), "properties")
                                          : NULL,
                           query, error};
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, read_parameter, &reader);
    if (schema != NULL) {
        txs_schema_apply(schema, query, "", error);
    }
    return *error == NULL ? g_steal_pointer(&query) : NULL;
}
