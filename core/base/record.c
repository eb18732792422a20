#include "core/base/record.h"

#include <string.h>

G_STATIC_ASSERT(sizeof(size_t) == sizeof(uint64_t));

GVariantDict *txs_record_new(const char *kind, uint32_t version)
{
    GVariantDict *record = g_variant_dict_new(NULL);
    txs_record_put_text(record, "kind", kind);
    txs_record_put_size(record, "version", version);
    return record;
}

txs_field_name txs_item_field(const char *list, size_t index, const char *part)
{
    txs_field_name name;
    g_snprintf(name.text, sizeof name.text, "%s.%zu.%s", list, index, part);
    return name;
}

void txs_record_put_size(GVariantDict *record, const char *name, size_t value)
{
    g_variant_dict_insert_value(record, name, g_variant_new_uint64(value));
}

void txs_record_put_number(GVariantDict *record, const char *name, double value)
{
    g_variant_dict_insert_value(record, name, g_variant_new_double(value));
}

void txs_record_put_text(GVariantDict *record, const char *name, const char *text)
{
    if (text != NULL) {
        g_variant_dict_insert_value(record, name, g_variant_new_string(text));
    }
}

void txs_record_put_texts(GVariantDict *record, const char *name, char *const *texts, size_t count)
{
    g_variant_dict_insert_value(record, name,
                                g_variant_new_strv((const char *const *)texts, (gssize)count));
}

void txs_record_put_bytes(GVariantDict *record, const char *name, GBytes *bytes)
{
    g_variant_dict_insert_value(record, name,
                                g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
}

static void put_array(GVariantDict *record, const char *name, const GVariantType *element,
                      const void *values, size_t count, size_t size)
{
    g_variant_dict_insert_value(record, name,
                                g_variant_new_fixed_array(element, values, count, size));
}

void txs_record_put_numbers(GVariantDict *record, const char *name, const double *values,
                            size_t count)
{
    put_array(record, name, G_VARIANT_TYPE_DOUBLE, values, count, sizeof *values);
}

void txs_record_put_indices(GVariantDict *record, const char *name, const uint32_t *values,
                            size_t count)
{
    put_array(record, name, G_VARIANT_TYPE_UINT32, values, count, sizeof *values);
}

void txs_record_put_sizes(GVariantDict *record, const char *name, const size_t *values,
                          size_t count)
{
    put_array(record, name, G_VARIANT_TYPE_UINT64, values, count, sizeof *values);
}

void txs_record_lend_array(GVariantDict *record, const char *name, const char *element,
                           const void *values, size_t bytes)
{
    g_autofree char *type = g_strconcat("a", element, NULL);
    g_variant_dict_insert_value(
        record, name,
        g_variant_new_from_data(G_VARIANT_TYPE(type), values, bytes, TRUE, NULL, NULL));
}

GBytes *txs_record_finish(GVariantDict *record)
{
    g_autoptr(GVariant) fields = g_variant_ref_sink(g_variant_dict_end(record));
    g_variant_dict_unref(record);
    return g_variant_get_data_as_bytes(fields);
}

bool txs_reader_open(txs_reader *reader, GBytes *bytes, const char *kind, uint32_t newest,
                     GError **error)
{
    g_autoptr(GVariant) fields =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, FALSE));
    *reader = (txs_reader){.fields = g_variant_dict_new(fields),
                           .num_fields = g_variant_n_children(fields),
                           .kind = kind};
    g_autofree char *found = txs_reader_text(reader, "kind");
    size_t version = txs_reader_size(reader, "version");
    reader->damaged |= g_strcmp0(found, kind) != 0;
    if (!reader->damaged && version > newest) {
        return txs_fail(error, TXS_ERROR_CORRUPT,
                        "The stored %s was written by a newer version of taxashift.", kind);
    }
    reader->version = (uint32_t)version;
    return txs_reader_check(reader, error);
}

void txs_reader_clear(txs_reader *reader)
{
    g_clear_pointer(&reader->fields, g_variant_dict_unref);
}

bool txs_reader_has(const txs_reader *reader, const char *name)
{
    return g_variant_dict_contains(reader->fields, name);
}

static GVariant *field(txs_reader *reader, const char *name, const char *type)
{
    GVariant *value = g_variant_dict_lookup_value(reader->fields, name, G_VARIANT_TYPE(type));
    reader->damaged |= value == NULL;
    return value;
}

size_t txs_reader_size(txs_reader *reader, const char *name)
{
    g_autoptr(GVariant) value = field(reader, name, "t");
    return value != NULL ? g_variant_get_uint64(value) : 0;
}

size_t txs_reader_item_count(txs_reader *reader, const char *name)
{
    size_t count = txs_reader_size(reader, name);
    reader->damaged |= count > reader->num_fields;
    return reader->damaged ? 0 : count;
}

double txs_reader_number(txs_reader *reader, const char *name)
{
    g_autoptr(GVariant) value = field(reader, name, "d");
    return value != NULL ? g_variant_get_double(value) : 0;
}

char *txs_reader_text(txs_reader *reader, const char *name)
{
    g_autoptr(GVariant) value = field(reader, name, "s");
    return value != NULL ? g_variant_dup_string(value, NULL) : NULL;
}

char *txs_reader_optional_text(txs_reader *reader, const char *name)
{
    return txs_reader_has(reader, name) ? txs_reader_text(reader, name) : NULL;
}

static GVariant *array_field(txs_reader *reader, const char *name, const char *type, size_t count)
{
    g_autoptr(GVariant) value = field(reader, name, type);
    if (value == NULL || g_variant_n_children(value) != count) {
        reader->damaged = true;
        return NULL;
    }
    return g_steal_pointer(&value);
}

char **txs_reader_texts(txs_reader *reader, const char *name, size_t count)
{
    g_autoptr(GVariant) value = array_field(reader, name, "as", count);
    if (value == NULL) {
        return NULL;
    }
    /* g_variant_dup_strv takes quadratic time on bytes that it does not trust. The format puts the
     * strings first, back to back, each with its zero. */
    const char *next = g_variant_get_data(value);
    size_t left = g_variant_get_size(value);
    char **texts = g_new0(char *, count + 1);
    for (size_t i = 0; i < count && !reader->damaged; i++) {
        size_t length = strnlen(next, left);
        reader->damaged = length == left || !g_utf8_validate_len(next, length, NULL);
        texts[i] = g_strndup(next, length);
        next += MIN(length + 1, left);
        left -= MIN(length + 1, left);
    }
    return texts;
}

GBytes *txs_reader_bytes(txs_reader *reader, const char *name)
{
    g_autoptr(GVariant) value = field(reader, name, "ay");
    return value != NULL ? g_variant_get_data_as_bytes(value) : NULL;
}

static void *copy_array(txs_reader *reader, const char *name, const char *type, size_t count)
{
    g_autoptr(GVariant) value = array_field(reader, name, type, count);
    return value != NULL ? g_memdup2(g_variant_get_data(value), g_variant_get_size(value)) : NULL;
}

double *txs_reader_numbers(txs_reader *reader, const char *name, size_t count)
{
    return copy_array(reader, name, "ad", count);
}

uint32_t *txs_reader_indices(txs_reader *reader, const char *name, size_t count)
{
    return copy_array(reader, name, "au", count);
}

size_t *txs_reader_sizes(txs_reader *reader, const char *name, size_t count)
{
    return copy_array(reader, name, "at", count);
}

bool txs_reader_check(const txs_reader *reader, GError **error)
{
    return !reader->damaged ||
           txs_fail(error, TXS_ERROR_CORRUPT, "The stored %s is damaged.", reader->kind);
}

size_t txs_reader_choice(txs_reader *reader, const char *name, const char *const *choices)
{
    g_autofree char *text = txs_reader_text(reader, name);
    for (size_t i = 0; choices[i] != NULL; i++) {
        if (g_strcmp0(choices[i], text) == 0) {
            return i;
        }
    }
    reader->damaged = true;
    return 0;
}

void txs_record_put_list(GVariantDict *record, const char *name, char *const *texts)
{
    g_autofree char *length = g_strconcat("num_", name, NULL);
    size_t count = g_strv_length((char **)texts);
    txs_record_put_size(record, length, count);
    txs_record_put_texts(record, name, texts, count);
}

char **txs_reader_list(txs_reader *reader, const char *name)
{
    g_autofree char *length = g_strconcat("num_", name, NULL);
    return txs_reader_texts(reader, name, txs_reader_size(reader, length));
}
