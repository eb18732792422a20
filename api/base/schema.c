#include "api/base/schema.h"

#include "api/api_resources.h"
#include "api/base/writer.h"

#include <math.h>
#include <string.h>

static struct {
    GBytes *text;
    json_t *tree;
} document;

static void load_document(void)
{
    static gsize loaded;
    if (g_once_init_enter(&loaded)) {
        g_autoptr(GError) error = NULL;
        document.text =
            g_resource_lookup_data(txs_api_get_resource(), "/api/openapi.json", 0, &error);
        document.tree = txs_json_parse(document.text, &error);
        g_assert_no_error(error);
        g_once_init_leave(&loaded, 1);
    }
}

GBytes *txs_openapi_text(void)
{
    load_document();
    return document.text;
}

const json_t *txs_schema_find(const char *name)
{
    load_document();
    const json_t *components = json_object_get(document.tree, "components");
    return json_object_get(json_object_get(components, "schemas"), name);
}

/* A keyword of the schema, or of the one that it refers to. */
static json_t *keyword(const json_t *schema, const char *name)
{
    json_t *value = json_object_get(schema, name);
    const char *reference = txs_json_get_text(schema, "$ref");
    if (value != NULL || reference == NULL) {
        return value;
    }
    return keyword(txs_schema_find(strrchr(reference, '/') + 1), name);
}

/* The name of a JSON type, and how a message speaks of it; indexed by json_type. */
static const struct {
    const char *name;
    const char *phrase;
} types[] = {
    {"object", "an object"},       {"array", "a list"},    {"string", "text"},
    {"integer", "a whole number"}, {"number", "a number"}, {"boolean", "true or false"},
    {"boolean", "true or false"},  {"null", "null"},
};

static bool has_type(const json_t *value, const char *type)
{
    if (json_is_number(value) && strcmp(type, "integer") == 0) {
        return json_number_value(value) == floor(json_number_value(value));
    }
    return strcmp(type, types[json_typeof(value)].name) == 0 ||
           (json_is_number(value) && strcmp(type, "number") == 0);
}

/* Whether the value has one of the schema's types; those are added to `phrases` on the way. */
static bool fits_type(const json_t *schema, const json_t *value, GPtrArray *phrases)
{
    const json_t *type = keyword(schema, "type");
    bool fits = type == NULL;
    for (size_t i = 0; type != NULL && i < MAX(json_array_size(type), 1); i++) {
        const char *name = json_string_value(json_is_array(type) ? json_array_get(type, i) : type);
        fits |= has_type(value, name);
        for (size_t t = 0; t < G_N_ELEMENTS(types); t++) {
            if (strcmp(types[t].name, name) == 0) {
                g_ptr_array_add(phrases, (char *)types[t].phrase);
                break;
            }
        }
    }
    return fits;
}

static const char *subject_of(const char *path)
{
    return *path != '\0' ? path : "The request";
}

static void check_choice(const json_t *schema, const json_t *value, const char *path,
                         GError **error)
{
    const json_t *only = keyword(schema, "const");
    const json_t *list = keyword(schema, "enum");
    g_autoptr(GPtrArray) choices = g_ptr_array_new();
    for (size_t i = 0; i < (only != NULL ? 1 : json_array_size(list)); i++) {
        const json_t *choice = only != NULL ? only : json_array_get(list, i);
        if (json_equal(choice, value)) {
            return;
        }
        if (json_is_string(choice)) {
            g_ptr_array_add(choices, (char *)json_string_value(choice));
        }
    }
    if (only != NULL || list != NULL) {
        g_ptr_array_add(choices, NULL);
        g_autofree char *names = g_strjoinv(", ", (char **)choices->pdata);
        txs_add_fault(error, TXS_FIELD(path), "invalid_value", "%s must be one of: %s.",
                      subject_of(path), names);
        txs_error_offer(*error, (const char *const *)choices->pdata);
    }
}

static void check_range(const json_t *schema, const json_t *value, const char *path, GError **error)
{
    static const struct {
        const char *keyword;
        json_type type;
        double direction;
        bool exclusive;
        const char *demand;
        const char *unit;
    } limits[] = {
        {"minimum", JSON_REAL, 1, false, "be at least", ""},
        {"maximum", JSON_REAL, -1, false, "be at most", ""},
        {"exclusiveMinimum", JSON_REAL, 1, true, "be above", ""},
        {"exclusiveMaximum", JSON_REAL, -1, true, "be below", ""},
        {"minLength", JSON_STRING, 1, false, "have at least", " character(s)"},
        {"maxLength", JSON_STRING, -1, false, "have at most", " characters"},
        {"minItems", JSON_ARRAY, 1, false, "have at least", " item(s)"},
        {"maxItems", JSON_ARRAY, -1, false, "have at most", " items"},
    };
    json_type type = json_is_number(value) ? JSON_REAL : json_typeof(value);
    double measure = type == JSON_STRING  ? (double)g_utf8_strlen(json_string_value(value), -1)
                     : type == JSON_ARRAY ? (double)json_array_size(value)
                                          : json_number_value(value);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const json_t *limit = limits[i].type == type ? keyword(schema, limits[i].keyword) : NULL;
        double margin = limits[i].direction * (measure - json_number_value(limit));
        if (limit != NULL && (margin < 0 || (margin == 0 && limits[i].exclusive))) {
            txs_add_fault(error, TXS_FIELD(path), "out_of_range", "%s must %s %.16g%s, not %.15g.",
                          subject_of(path), limits[i].demand, json_number_value(limit),
                          limits[i].unit, measure);
        }
    }
}

static void apply(const json_t *schema, json_t *value, const char *path, GError **error);

static void apply_to_items(const json_t *schema, json_t *array, const char *path, GError **error)
{
    const json_t *items = keyword(schema, "items");
    bool unique = json_is_true(keyword(schema, "uniqueItems"));
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (size_t i = 0; i < json_array_size(array); i++) {
        g_autofree char *item_path = g_strdup_printf("%s[%zu]", path, i);
        json_t *item = json_array_get(array, i);
        apply(items, item, item_path, error);
        if (unique && !g_hash_table_add(seen, txs_json_dump(item))) {
            txs_add_fault(error, TXS_FIELD(item_path), "repeated", "%s repeats an earlier item.",
                          item_path);
        }
    }
}

static char *member_path(const char *path, const char *key)
{
    return g_strconcat(path, *path != '\0' ? "." : "", key, NULL);
}

static void refuse_unknown(json_t *properties, const char *path, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (void *i = json_object_iter(properties); i; i = json_object_iter_next(properties, i)) {
        g_ptr_array_add(known, (char *)json_object_iter_key(i));
    }
    g_ptr_array_add(known, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)known->pdata);
    txs_add_fault(error, TXS_FIELD(path), "unknown_field",
                  "%s is not a known field. The fields here are: %s.", path, names);
}

static void apply_to_members(const json_t *schema, json_t *object, const char *path, GError **error)
{
    json_t *properties = keyword(schema, "properties");
    for (void *i = json_object_iter(properties); i; i = json_object_iter_next(properties, i)) {
        const json_t *fallback = keyword(json_object_iter_value(i), "default");
        if (fallback != NULL && json_object_get(object, json_object_iter_key(i)) == NULL) {
            json_object_set_new(object, json_object_iter_key(i), json_deep_copy(fallback));
        }
    }
    const json_t *required = keyword(schema, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *key = json_string_value(json_array_get(required, i));
        if (json_object_get(object, key) == NULL) {
            g_autofree char *missing = member_path(path, key);
            txs_add_fault(error, TXS_FIELD(missing), "missing_field", "%s is required.", missing);
        }
    }
    const json_t *others = keyword(schema, "additionalProperties");
    for (void *i = json_object_iter(object); i; i = json_object_iter_next(object, i)) {
        g_autofree char *inner = member_path(path, json_object_iter_key(i));
        const json_t *member = json_object_get(properties, json_object_iter_key(i));
        if (member == NULL && json_is_false(others)) {
            refuse_unknown(properties, inner, error);
        } else {
            apply(member != NULL ? member : others, json_object_iter_value(i), inner, error);
        }
    }
}

static void apply(const json_t *schema, json_t *value, const char *path, GError **error)
{
    if (!json_is_object(schema)) {
        return;
    }
    g_autoptr(GPtrArray) phrases = g_ptr_array_new();
    const json_t *branches = keyword(schema, "anyOf");
    for (size_t i = 0; i < json_array_size(branches); i++) {
        if (fits_type(json_array_get(branches, i), value, phrases)) {
            apply(json_array_get(branches, i), value, path, error);
            return;
        }
    }
    if (branches != NULL || !fits_type(schema, value, phrases)) {
        g_ptr_array_add(phrases, NULL);
        g_autofree char *wanted = g_strjoinv(" or ", (char **)phrases->pdata);
        txs_add_fault(error, TXS_FIELD(path), "wrong_type", "%s must be %s.", subject_of(path),
                      wanted);
        return;
    }
    check_choice(schema, value, path, error);
    check_range(schema, value, path, error);
    if (json_is_array(value)) {
        apply_to_items(schema, value, path, error);
    } else if (json_is_object(value)) {
        apply_to_members(schema, value, path, error);
    }
}

bool txs_schema_apply(const char *name, json_t *value, const char *path, GError **error)
{
    const json_t *schema = txs_schema_find(name);
    g_assert(schema != NULL);
    apply(schema, value, path, error);
    return *error == NULL;
}
