#include "tests/core/import/r_files.h"

#include <stdint.h>
#include <string.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, "~"})
#define NUMBERS(...)                                                                               \
    (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double)
#define NA ((double)INT32_MIN)

enum {
    SYMBOL = 1,
    PAIR = 2,
    ENVIRONMENT = 4,
    CHARACTERS = 9,
    LOGICAL = 10,
    INTEGER = 13,
    REAL = 14,
    TEXT = 16,
    LIST = 19,
    POINTER = 22,
    OBJECT = 25,
    COMPACT = 238,
    NOTHING = 254,
    REFERENCE = 255,
    WITH_ATTRIBUTES = 1 << 9,
    WITH_TAG = 1 << 10,
    LATIN1 = 1 << 14,
};

typedef struct {
    GString *bytes;
    GPtrArray *references; /* the names of symbols; "" for anything else */
} writer;

static void put_word(writer *out, uint32_t word)
{
    word = GUINT32_TO_BE(word);
    g_string_append_len(out->bytes, (const char *)&word, sizeof word);
}

static void put_characters(writer *out, const char *text)
{
    put_word(out, CHARACTERS | LATIN1);
    put_word(out, text != NULL ? (uint32_t)strlen(text) : UINT32_MAX);
    g_string_append(out->bytes, text != NULL ? text : "");
}

static void put_symbol(writer *out, const char *name)
{
    guint index = 0;
    if (g_ptr_array_find_with_equal_func(out->references, name, g_str_equal, &index)) {
        put_word(out, (index + 1) << 8 | REFERENCE);
        return;
    }
    g_ptr_array_add(out->references, g_strdup(name));
    put_word(out, SYMBOL);
    put_characters(out, name);
}

static void put_tag(writer *out, const char *name)
{
    put_word(out, PAIR | WITH_TAG);
    put_symbol(out, name);
}

/* The list ends with "~", since NULL stands for NA. */
static void put_texts(writer *out, uint32_t flags, const char *const *texts)
{
    uint32_t count = 0;
    while (g_strcmp0(texts[count], "~") != 0) {
        count++;
    }
    put_word(out, TEXT | flags);
    put_word(out, count);
    for (uint32_t i = 0; i < count; i++) {
        put_characters(out, texts[i]);
    }
}

static void put_numbers(writer *out, uint32_t flags, const double *values, size_t count)
{
    put_word(out, flags);
    put_word(out, (uint32_t)count);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        if ((flags & 0xff) == REAL) {
            put_word(out, (uint32_t)(bits >> 32));
        }
        put_word(out, (flags & 0xff) == REAL ? (uint32_t)bits : (uint32_t)(int32_t)values[i]);
    }
}

static void put_shape(writer *out, const double *sizes, size_t count, const char *const *rows,
                      const char *const *columns)
{
    put_tag(out, "dim");
    put_numbers(out, INTEGER, sizes, count);
    put_tag(out, "dimnames");
    put_word(out, LIST);
    put_word(out, 2);
    put_texts(out, 0, rows);
    put_texts(out, 0, columns);
}

static void end_with_class(writer *out, const char *class)
{
    put_tag(out, "class");
    put_texts(out, 0, NAMES(class));
    put_word(out, NOTHING);
}

static void put_counts(writer *out, bool taxa_in_rows)
{
    if (taxa_in_rows) {
        put_numbers(out, REAL | WITH_ATTRIBUTES, NUMBERS(10, 5, 0, 3, 0, 1200, 7, 1, 2, 0, 4, 9));
        put_shape(out, NUMBERS(3, 4), NAMES("t1", "t2", "t3"), NAMES("a1", "a2", "b1", "b2"));
    } else {
        put_numbers(out, INTEGER | WITH_ATTRIBUTES,
                    NUMBERS(10, 3, 7, 0, 5, 0, 1, 4, 0, 1200, 2, 9));
        put_shape(out, NUMBERS(4, 3), NAMES("a1", "a2", "b1", "b2"), NAMES("t1", "t2", "t3"));
    }
    put_tag(out, "taxa_are_rows");
    put_numbers(out, LOGICAL, NUMBERS(taxa_in_rows));
    end_with_class(out, "otu_table");
}

static void put_samples(writer *out)
{
    put_word(out, LIST | WITH_ATTRIBUTES);
    put_word(out, 4);
    put_numbers(out, INTEGER | WITH_ATTRIBUTES, NUMBERS(2, 2, 1, 1));
    put_tag(out, "levels");
    put_texts(out, 0, NAMES("m\xe9", "m1"));
    end_with_class(out, "factor");
    put_numbers(out, REAL | WITH_ATTRIBUTES, NUMBERS(19000, 19002, 19000, 19002));
    end_with_class(out, "Date");
    put_numbers(out, LOGICAL, NUMBERS(0, 1, 0, NA));
    put_word(out, COMPACT);
    put_word(out, PAIR);
    put_symbol(out, "compact_intseq");
    put_word(out, NOTHING);
    put_numbers(out, REAL, NUMBERS(4, 1, 1));
    put_word(out, NOTHING);
    put_tag(out, "names");
    put_texts(out, 0, NAMES("subject", "date", "drug", "tube"));
    put_tag(out, "row.names");
    put_texts(out, 0, NAMES("a1", "a2", "b1", "b2"));
    end_with_class(out, "sample_data");
}

static void put_sequences(writer *out)
{
    put_word(out, POINTER);
    g_ptr_array_add(out->references, g_strdup(""));
    put_word(out, NOTHING);
    put_word(out, ENVIRONMENT);
    g_ptr_array_add(out->references, g_strdup(""));
    put_word(out, 0);
    for (int part = 0; part < 4; part++) {
        put_word(out, NOTHING);
    }
}

static void put_study(writer *out, bool taxa_in_rows)
{
    put_word(out, OBJECT | WITH_ATTRIBUTES);
    put_tag(out, "refseq");
    put_sequences(out);
    put_tag(out, "otu_table");
    put_counts(out, taxa_in_rows);
    put_tag(out, "tax_table");
    put_texts(out, WITH_ATTRIBUTES, NAMES("F", "F", "F", "H", "G", NULL));
    put_shape(out, NUMBERS(3, 2), NAMES("t3", "t1", "t2"), NAMES("Family", "Genus"));
    end_with_class(out, "taxonomyTable");
    put_tag(out, "sam_data");
    put_samples(out);
    end_with_class(out, "phyloseq");
}

GBytes *txs_test_phyloseq(txs_r_form form)
{
    g_autoptr(GPtrArray) references = g_ptr_array_new_with_free_func(g_free);
    writer out = {g_string_new(form.workspace ? "RDX3\nX\n" : "X\n"), references};
    put_word(&out, 3);
    put_word(&out, 0x40300);
    put_word(&out, 0x30500);
    put_word(&out, (uint32_t)strlen("UTF-8"));
    g_string_append(out.bytes, "UTF-8");
    for (int copy = 1; copy <= form.copies; copy++) {
        g_autofree char *name = g_strdup_printf("ps%d", copy);
        if (form.workspace) {
            put_tag(&out, name);
        }
        put_study(&out, form.taxa_in_rows);
    }
    if (form.workspace) {
        put_word(&out, NOTHING);
    }
    return g_string_free_to_bytes(out.bytes);
}
