#include "core/import/r/data.h"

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
    IS_UTF8 = 1 << 15,
    MAX_ENCODING_NAME = 63,
    MAX_NAMED = 64, /* attributes or items that are searched for a name */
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
    const txs_upload *upload;
    const char *native; /* the encoding of the R that wrote it, if the file tells; else NULL */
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

/* R reads what it calls Latin-1 as Windows does. It writes a text that it read wrongly as it came,
 * so where a file cannot tell, the upload's setting does. */
static const char *encoding_of(const parser *input, uint32_t flags, const char *text)
{
    bool claims_utf8 = flags & IS_UTF8 || g_strcmp0(input->native, "UTF-8") == 0;
    if (flags & IS_LATIN1) {
        return "windows-1252";
    }
    if (claims_utf8 && g_utf8_validate(text, -1, NULL)) {
        return "UTF-8";
    }
    if (!claims_utf8 && input->native != NULL) {
        return input->native;
    }
    return input->upload->encoding != NULL ? input->upload->encoding : "UTF-8";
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
    g_autofree char *stored = g_strndup((const char *)bytes, length);
    if (g_str_is_ascii(stored)) {
        return txs_keep_text(input->data->store, g_strstrip(stored));
    }
    const char *encoding = encoding_of(input, flags, stored);
    g_autofree char *text = g_convert(stored, -1, "UTF-8", encoding, NULL, NULL, NULL);
    if (text == NULL && !input->failed) {
        input->failed = !txs_ask_for_encoding(input->upload, encoding, input->error);
    }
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

/* R's compact forms: a sequence such as 1:n, a wrapped vector, or numbers yet to become text. */
static void take_compact(parser *input, txs_r_value *value)
{
    const txs_r_value *class = txs_r_at(take_item(input), 0);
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
        *value = *txs_r_at(state, 0);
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
                                       "data alone, with saveRDS.",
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
    if (value->type == TXS_R_REAL && value->numbers != NULL && txs_r_inherits(value, "integer64")) {
        value->type = TXS_R_INTEGER64;
    }
    input->depth--;
    return value;
}

static bool is_workspace(GBytes *bytes)
{
    return TXS_STARTS_WITH(bytes, "RDX2\nX\n") || TXS_STARTS_WITH(bytes, "RDX3\nX\n");
}

/* Saved with ascii = TRUE, or with xdr = FALSE. */
static bool is_other_form(GBytes *bytes)
{
    size_t size = 0;
    const char *start = g_bytes_get_data(bytes, &size);
    g_autofree char *head = g_strndup(size > 0 ? start : "", MIN(size, 32));
    return TXS_STARTS_WITH(bytes, "B\n\2\0\0\0") || TXS_STARTS_WITH(bytes, "B\n\3\0\0\0") ||
           g_regex_match_simple("^(RD[AB][23]\r?\n[AB]\r?\n|A\r?\n[23]\r?\n\\d{6}\r?\n)", head,
                                G_REGEX_RAW, 0);
}

bool txs_is_r_data(GBytes *bytes)
{
    return is_workspace(bytes) || TXS_STARTS_WITH(bytes, "X\n\0\0\0") || is_other_form(bytes);
}

/* Under the C locale R names ASCII, which says nothing of the other bytes. */
static const char *take_encoding(parser *input)
{
    size_t length = take_word(input);
    const guchar *bytes = take(input, length, 1);
    g_autofree char *name =
        g_strndup(bytes != NULL ? (const char *)bytes : "", MIN(length, MAX_ENCODING_NAME));
    g_autofree char *probe = g_convert("", 0, "UTF-8", name, NULL, NULL, NULL);
    return probe != NULL && *name != '\0' && !txs_name_is(name, "ansix341968 usascii ascii")
               ? txs_keep_text(input->data->store, name)
               : NULL;
}

txs_r_data *txs_r_parse(GBytes *bytes, const txs_upload *upload, txs_budget *budget, GError **error)
{
    if (is_other_form(bytes)) {
        txs_add_fault(
            error, (txs_place){.file = upload->name}, "unsupported_format",
            "%s is in R's ASCII or native serialisation, which is not read. Load it in R, "
            "and save it again with saveRDS and its usual settings.",
            upload->name);
        return NULL;
    }
    g_autoptr(txs_r_data) data = g_new(txs_r_data, 1);
    *data =
        (txs_r_data){&nothing, g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(1 << 16)};
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    const guchar *start = g_bytes_get_data(bytes, NULL);
    parser input = {.at = start,
                    .end = start + g_bytes_get_size(bytes),
                    .data = data,
                    .references = references,
                    .budget = budget,
                    .upload = upload,
                    .error = error};
    take(&input, strlen(is_workspace(bytes) ? "RDX2\nX\n" : "X\n"), 1);
    uint32_t version = take_word(&input);
    take(&input, 2, sizeof(uint32_t)); /* the versions of R that wrote it, and that can read it */
    if (version == 3) {
        input.native = take_encoding(&input);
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
    const txs_r_value *pairs = value->attributes;
    for (size_t i = 0; pairs != NULL && pairs->type == TXS_R_LIST && pairs->texts != NULL &&
                       i < MIN(pairs->length, MAX_NAMED);
         i++) {
        if (g_strcmp0(pairs->texts[i], name) == 0) {
            /* A slot that is NULL holds a symbol. */
            return pairs->items[i]->type != TXS_R_SYMBOL ? pairs->items[i] : &nothing;
        }
    }
    return &nothing;
}

const txs_r_value *txs_r_at(const txs_r_value *list, size_t index)
{
    return list->type == TXS_R_LIST && index < list->length ? list->items[index] : &nothing;
}

const char *txs_r_item_name(const txs_r_value *list, size_t index)
{
    const txs_r_value *names = list->texts != NULL ? list : txs_r_attribute(list, "names");
    return names->texts != NULL && index < names->length && names->texts[index] != NULL
               ? names->texts[index]
               : "";
}

const txs_r_value *txs_r_item(const txs_r_value *list, const char *name)
{
    for (size_t i = 0; i < MIN(list->length, MAX_NAMED); i++) {
        if (strcmp(txs_r_item_name(list, i), name) == 0) {
            return txs_r_at(list, i);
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
           value->type == TXS_R_INTEGER64 || value->type == TXS_R_REAL;
}

int64_t txs_r_integer64(const txs_r_value *value, size_t index)
{
    const guchar *bytes = value->numbers + index * sizeof(int64_t);
    return (int64_t)((uint64_t)word_at(bytes) << 32 | word_at(bytes + sizeof(uint32_t)));
}

double txs_r_number(const txs_r_value *value, size_t index)
{
    if (!txs_r_is_numeric(value) || index >= value->length) {
        return NAN;
    }
    if (value->numbers == NULL) {
        return value->first + value->step * (double)index;
    }
    if (value->type == TXS_R_LOGICAL || value->type == TXS_R_INTEGER) {
        int32_t whole = (int32_t)word_at(value->numbers + index * sizeof whole);
        return whole == INT32_MIN ? NAN : (double)whole;
    }
    int64_t bits = txs_r_integer64(value, index);
    if (value->type == TXS_R_INTEGER64) {
        return bits == INT64_MIN ? NAN : (double)bits;
    }
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return real;
}
