#include "core/import/formats/r_data.h"

#include <math.h>
#include <string.h>

/* R's own numbers for the types of item. */
enum {
    SYMSXP = 1,
    LISTSXP = 2,
    CLOSXP = 3,
    ENVSXP = 4,
    PROMSXP = 5,
    LANGSXP = 6,
    SPECIALSXP = 7,
    BUILTINSXP = 8,
    CHARSXP = 9,
    LGLSXP = 10,
    INTSXP = 13,
    REALSXP = 14,
    CPLXSXP = 15,
    STRSXP = 16,
    DOTSXP = 17,
    VECSXP = 19,
    EXPRSXP = 20,
    BCODESXP = 21,
    EXTPTRSXP = 22,
    WEAKREFSXP = 23,
    RAWSXP = 24,
    S4SXP = 25,
    ALTREP_SXP = 238,
    BASEENV_SXP = 241,
    EMPTYENV_SXP = 242,
    PERSISTSXP = 247,
    PACKAGESXP = 248,
    NAMESPACESXP = 249,
    BASENAMESPACE_SXP = 250, /* this and the next four stand for a constant, such as NULL */
    NILVALUE_SXP = 254,
    REFSXP = 255,
};

enum {
    TYPE_BITS = 0xff,
    HAS_ATTRIBUTES = 1 << 9,
    HAS_TAG = 1 << 10,
    IS_LATIN1 = 1 << 14,
    MAX_DEPTH = 100,
};

static const txs_r_value nothing = {.type = TXS_R_OTHER};

/* After a failure every read gives zero or nothing, so loops end by themselves. */
typedef struct {
    const guchar *at;
    const guchar *end;
    txs_r_data *data;
    GPtrArray *references;
    txs_budget *budget;
    int depth;
    bool failed;
    GError **error;
} parser;

static void fail(parser *input, const char *problem)
{
    if (!input->failed) {
        txs_fail_damaged(input->error, input->budget->file, problem);
    }
    input->failed = true;
}

static const guchar *take(parser *input, size_t count, size_t size)
{
    if (count > (size_t)(input->end - input->at) / size) {
        fail(input, "it ends inside an R object");
    }
    const guchar *start = input->failed ? NULL : input->at;
    input->at += input->failed ? 0 : count * size;
    return start;
}

static uint32_t word_at(const guchar *bytes)
{
    uint32_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return GUINT32_FROM_BE(word);
}

static uint32_t take_word(parser *input)
{
    const guchar *bytes = take(input, 1, sizeof(uint32_t));
    return bytes != NULL ? word_at(bytes) : 0;
}

static size_t take_length(parser *input)
{
    size_t length = take_word(input);
    if (length == UINT32_MAX) {
        length = (size_t)take_word(input) << 32;
        length |= take_word(input);
    }
    return length;
}

static void spend(parser *input, size_t bytes)
{
    input->failed = input->failed || !txs_budget_spend(input->budget, bytes, input->error);
}

static txs_r_value *new_value(parser *input)
{
    spend(input, 2 * sizeof(txs_r_value));
    txs_r_value *value = g_new0(txs_r_value, 1);
    g_ptr_array_add(input->data->memory, value);
    return value;
}

static void *keep_list(parser *input, GPtrArray *list)
{
    void *items = g_ptr_array_free(list, FALSE);
    g_ptr_array_add(input->data->memory, items);
    return items;
}

/* The body of a CHARSXP. */
static const char *take_characters(parser *input, uint32_t flags)
{
    size_t length = take_word(input);
    const guchar *bytes = length != UINT32_MAX ? take(input, length, 1) : NULL;
    if (bytes == NULL) {
        return NULL;
    }
    length = strnlen((const char *)bytes, MIN(length, TXS_MAX_CELL_BYTES));
    spend(input, length);
    g_autofree char *text = flags & IS_LATIN1 ? g_convert((const char *)bytes, (gssize)length,
                                                          "UTF-8", "ISO-8859-1", NULL, NULL, NULL)
                                              : g_strndup((const char *)bytes, length);
    return txs_keep_text(input->data->store, text != NULL ? g_strstrip(text) : "");
}

static void take_texts(parser *input, txs_r_value *value, size_t length)
{
    GPtrArray *texts = g_ptr_array_new();
    while (texts->len < length && !input->failed) {
        uint32_t flags = take_word(input);
        if ((flags & TYPE_BITS) != CHARSXP || flags & HAS_ATTRIBUTES) {
            fail(input, "a text is out of place");
        }
        spend(input, 2 * sizeof(char *));
        g_ptr_array_add(texts, (char *)take_characters(input, flags));
    }
    value->length = texts->len;
    value->texts = keep_list(input, texts);
}

static const txs_r_value *take_flagged(parser *input, uint32_t flags);

static const txs_r_value *take_item(parser *input)
{
    return take_flagged(input, take_word(input));
}

static bool is_pair(uint32_t flags)
{
    uint32_t type = flags & TYPE_BITS;
    return type == LISTSXP || type == LANGSXP || type == CLOSXP || type == PROMSXP ||
           type == DOTSXP;
}

/* Along the chain without recursion, since it may be long. An end other than NULL is dropped. */
static void take_pairs(parser *input, txs_r_value *value, uint32_t flags)
{
    GPtrArray *tags = g_ptr_array_new();
    GPtrArray *items = g_ptr_array_new();
    for (; is_pair(flags) && !input->failed; flags = take_word(input)) {
        if (flags & HAS_ATTRIBUTES) {
            take_item(input);
        }
        const txs_r_value *tag = flags & HAS_TAG ? take_item(input) : &nothing;
        spend(input, 4 * sizeof(char *));
        g_ptr_array_add(tags, tag->type == TXS_R_SYMBOL && tag->length == 1 ? (char *)tag->texts[0]
                                                                            : NULL);
        g_ptr_array_add(items, (txs_r_value *)take_item(input));
    }
    take_flagged(input, flags);
    *value = (txs_r_value){.type = TXS_R_LIST, .length = items->len};
    value->texts = keep_list(input, tags);
    value->items = keep_list(input, items);
}

static void take_list(parser *input, txs_r_value *value)
{
    GPtrArray *items = g_ptr_array_new();
    for (size_t length = take_length(input); items->len < length && !input->failed;) {
        spend(input, 2 * sizeof(char *));
        g_ptr_array_add(items, (txs_r_value *)take_item(input));
    }
    *value = (txs_r_value){.type = TXS_R_LIST, .length = items->len};
    value->items = keep_list(input, items);
}

static void take_numbers(parser *input, txs_r_value *value, txs_r_type type, size_t size)
{
    size_t length = take_length(input);
    const guchar *numbers = take(input, length, size);
    if (numbers != NULL && type != TXS_R_OTHER) {
        *value = (txs_r_value){.type = type, .length = length, .numbers = numbers};
    }
}

static const txs_r_value *first_item(const txs_r_value *list)
{
    return list->type == TXS_R_LIST && list->length > 0 ? list->items[0] : &nothing;
}

/* R's compact forms: a sequence such as 1:n, a wrapped vector, or numbers yet to become text. */
static void take_compact(parser *input, txs_r_value *value)
{
    const txs_r_value *class = first_item(take_item(input));
    const txs_r_value *state = take_item(input);
    const char *name = class->type == TXS_R_SYMBOL && class->length == 1 && class->texts[0] != NULL
                           ? class->texts[0]
                           : "";
    double length = txs_r_number(state, 0);
    if (txs_is_one_of(name, "compact_intseq compact_realseq") && length >= 0 &&
        length <= (double)TXS_MAX_SIDE) {
        *value = (txs_r_value){.type = TXS_R_REAL,
                               .length = (size_t)length,
                               .first = txs_r_number(state, 1),
                               .step = txs_r_number(state, 2)};
    } else if (g_str_has_prefix(name, "wrap_") || strcmp(name, "deferred_string") == 0) {
        *value = *first_item(state);
    }
    value->attributes = take_item(input);
}

static const txs_r_value *take_reference(parser *input, uint32_t flags)
{
    size_t index = flags >> 8 != 0 ? flags >> 8 : take_word(input);
    if (index == 0 || index > input->references->len) {
        fail(input, "it refers to an object that it lacks");
        return &nothing;
    }
    return input->references->pdata[index - 1];
}

static void skip_items(parser *input, int count)
{
    for (; count > 0; count--) {
        take_item(input);
    }
}

/* Fills in the value. Returns whether its attributes, if it has any, are still to come. */
static bool take_body(parser *input, txs_r_value *value, uint32_t flags)
{
    uint32_t type = flags & TYPE_BITS;
    if (type == SYMSXP || type == ENVSXP || type == EXTPTRSXP || type == WEAKREFSXP ||
        (type >= PERSISTSXP && type <= NAMESPACESXP)) {
        g_ptr_array_add(input->references, value);
    }
    switch (type) {
    case SYMSXP:
        take_texts(input, value, 1);
        value->type = TXS_R_SYMBOL;
        return false;
    case PERSISTSXP:
    case PACKAGESXP:
    case NAMESPACESXP:
        take_word(input);
        take_texts(input, &(txs_r_value){0}, take_word(input));
        return false;
    case ENVSXP:
        take_word(input);
        skip_items(input, 4); /* its parent, frame, hash table and attributes */
        return false;
    case ALTREP_SXP:
        take_compact(input, value);
        return false;
    case EXTPTRSXP:
        skip_items(input, 2);
        return true;
    case CHARSXP:
        take_characters(input, flags);
        return true;
    case SPECIALSXP:
    case BUILTINSXP:
    case RAWSXP:
    case CPLXSXP:
        take_numbers(input, value, TXS_R_OTHER, type == CPLXSXP ? 2 * sizeof(double) : 1);
        return true;
    case LGLSXP:
    case INTSXP:
        take_numbers(input, value, type == LGLSXP ? TXS_R_LOGICAL : TXS_R_INTEGER, sizeof(int32_t));
        return true;
    case REALSXP:
        take_numbers(input, value, TXS_R_REAL, sizeof(double));
        return true;
    case STRSXP:
        take_texts(input, value, take_length(input));
        value->type = TXS_R_TEXT;
        return true;
    case VECSXP:
    case EXPRSXP:
        take_list(input, value);
        return true;
    case S4SXP:
    case WEAKREFSXP:
        return true;
    case BCODESXP:
        input->failed = !txs_add_fault(input->error, (txs_place){.file = input->budget->file},
                                       "unsupported_format",
                                       "%s holds compiled R functions beside its data. Save the "
                                       "phyloseq object alone, with saveRDS.",
                                       input->budget->file);
        return false;
    default:
        fail(input, "it holds an unknown kind of R object");
        return false;
    }
}

static const txs_r_value *take_flagged(parser *input, uint32_t flags)
{
    uint32_t type = flags & TYPE_BITS;
    if (input->failed || type == BASEENV_SXP || type == EMPTYENV_SXP ||
        (type >= BASENAMESPACE_SXP && type <= NILVALUE_SXP)) {
        return &nothing;
    }
    if (type == REFSXP) {
        return take_reference(input, flags);
    }
    if (input->depth == MAX_DEPTH) {
        input->failed =
            !txs_fail_limit(input->error, input->budget->file, MAX_DEPTH, "levels of nesting");
        return &nothing;
    }
    input->depth++;
    txs_r_value *value = new_value(input);
    if (is_pair(flags)) {
        take_pairs(input, value, flags);
    } else if (take_body(input, value, flags) && flags & HAS_ATTRIBUTES) {
        value->attributes = take_item(input);
    }
    input->depth--;
    return value;
}

static bool is_workspace(GBytes *bytes)
{
    return TXS_STARTS_WITH(bytes, "RDX2\nX\n") || TXS_STARTS_WITH(bytes, "RDX3\nX\n");
}

bool txs_is_r_data(GBytes *bytes)
{
    return is_workspace(bytes) || TXS_STARTS_WITH(bytes, "X\n\0\0\0");
}

txs_r_data *txs_r_parse(GBytes *bytes, txs_budget *budget, GError **error)
{
    g_autoptr(txs_r_data) data = g_new(txs_r_data, 1);
    *data = (txs_r_data){is_workspace(bytes), &nothing, g_ptr_array_new_with_free_func(g_free),
                         g_string_chunk_new(1 << 16)};
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    const guchar *start = g_bytes_get_data(bytes, NULL);
    parser input = {.at = start,
                    .end = start + g_bytes_get_size(bytes),
                    .data = data,
                    .references = references,
                    .budget = budget,
                    .error = error};
    take(&input, strlen(data->workspace ? "RDX2\nX\n" : "X\n"), 1);
    uint32_t version = take_word(&input);
    take(&input, 2, sizeof(uint32_t)); /* the versions of R that wrote it, and that can read it */
    if (version == 3) {
        take(&input, take_word(&input), 1); /* the name of the writer's encoding */
    } else if (version != 2) {
        fail(&input, "it is in an unknown version of R's format");
    }
    data->value = take_item(&input);
    return input.failed ? NULL : g_steal_pointer(&data);
}

void txs_r_data_free(txs_r_data *data)
{
    g_ptr_array_unref(data->memory);
    g_string_chunk_free(data->store);
    g_free(data);
}

const txs_r_value *txs_r_attribute(const txs_r_value *value, const char *name)
{
    enum {
        MAX_ATTRIBUTES = 64
    };
    const txs_r_value *pairs = value->attributes;
    for (size_t i = 0; pairs != NULL && pairs->type == TXS_R_LIST && pairs->texts != NULL &&
                       i < MIN(pairs->length, MAX_ATTRIBUTES);
         i++) {
        if (g_strcmp0(pairs->texts[i], name) == 0) {
            return pairs->items[i];
        }
    }
    return &nothing;
}

bool txs_r_inherits(const txs_r_value *value, const char *class)
{
    enum {
        MAX_CLASSES = 16
    };
    const txs_r_value *classes = txs_r_attribute(value, "class");
    for (size_t i = 0; classes->type == TXS_R_TEXT && i < MIN(classes->length, MAX_CLASSES); i++) {
        if (g_strcmp0(classes->texts[i], class) == 0) {
            return true;
        }
    }
    return false;
}

bool txs_r_is_numeric(const txs_r_value *value)
{
    return value->type == TXS_R_LOGICAL || value->type == TXS_R_INTEGER ||
           value->type == TXS_R_REAL;
}

double txs_r_number(const txs_r_value *value, size_t index)
{
    if (!txs_r_is_numeric(value) || index >= value->length) {
        return NAN;
    }
    if (value->numbers == NULL) {
        return value->first + value->step * (double)index;
    }
    if (value->type != TXS_R_REAL) {
        int32_t whole = (int32_t)word_at(value->numbers + index * sizeof whole);
        return whole == INT32_MIN ? NAN : (double)whole;
    }
    const guchar *bytes = value->numbers + index * sizeof(double);
    uint64_t bits = (uint64_t)word_at(bytes) << 32 | word_at(bytes + sizeof(uint32_t));
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return real;
}
