/* What a sample's id tells, as ERAS1_D8 tells its subject and its day; and the samples table of a
 * study that comes without one. */
#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <string.h>

enum {
    MAX_PARTS = 8,
    TRIED_IDS = 8,
};

/* {name} is a column and * is anything. `names` gets the columns. NULL if there are none, or too
 * many. A bound on backtracking makes an id that is too tangled fail to match. */
static GRegex *compile(const char *pattern, GPtrArray *names)
{
    g_autoptr(GString) regex = g_string_new("(*LIMIT_MATCH=20000)^");
    size_t parts = 0;
    for (const char *at = pattern; *at != '\0' && parts <= MAX_PARTS;) {
        size_t length = strcspn(at + 1, "{}");
        if (*at == '{' && at[1 + length] == '}' && length > 0) {
            char *name = g_strndup(at + 1, length);
            g_ptr_array_add(names, name);
            g_string_append(regex, txs_names_time(name) ? "(-?\\d+(?:\\.\\d+)?)" : "(.+?)");
            at += length + 2;
            parts++;
        } else if (*at == '*') {
            g_string_append(regex, ".*?");
            at++;
            parts++;
        } else {
            length = 1 + strcspn(at + 1, "{*");
            g_autofree char *literal = g_regex_escape_string(at, (int)length);
            g_string_append(regex, literal);
            at += length;
        }
    }
    return names->len > 0 && parts <= MAX_PARTS
               ? g_regex_new(g_string_append_c(regex, '$')->str, G_REGEX_CASELESS, 0, NULL)
               : NULL;
}

typedef struct {
    size_t matches;
    size_t subjects; /* distinct values of the first part */
    size_t dashed;   /* values of the last part that start with a minus */
} trial;

static trial try_pattern(const char *pattern, const GPtrArray *ids)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) regex = compile(pattern, names);
    g_autoptr(GPtrArray) firsts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) subjects = txs_name_table_new();
    trial found = {0};
    for (guint i = 0; regex != NULL && i < ids->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match_full(regex, ids->pdata[i], -1, 0, 0, &match, NULL)) {
            g_autofree char *last = g_match_info_fetch(match, (int)names->len);
            g_ptr_array_add(firsts, g_match_info_fetch(match, 1));
            found.subjects += g_hash_table_add(subjects, firsts->pdata[firsts->len - 1]) != 0;
            found.dashed += *last == '-';
            found.matches++;
        }
    }
    return found;
}

/* A pattern that nine in ten ids follow, with subjects that recur; or NULL. */
static char *guess_pattern(const GPtrArray *ids)
{
    g_autoptr(GRegex) usual =
        g_regex_new("^.{1,100}?([_. -]?(day|d|week|wk|w|hour|hr|h|month|visit|v|tp|t)[_. ]?|[_. "
                    "-])-?\\d{1,9}(\\.\\d{1,9})?$",
                    G_REGEX_CASELESS, 0, NULL);
    for (guint i = 0; i < MIN(ids->len, TRIED_IDS); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(usual, ids->pdata[(size_t)i * ids->len / MIN(ids->len, TRIED_IDS)], 0,
                           &match)) {
            continue;
        }
        g_autofree char *divider = g_match_info_fetch(match, 1);
        g_autofree char *word = g_match_info_fetch(match, 2);
        const char *unit = word == NULL             ? NULL
                           : txs_name_is(word, "w") ? "week"
                                                    : txs_time_unit_in(word);
        unit = unit != NULL ? unit : "time";
        g_autofree char *pattern = g_strdup_printf("{subject}%s{%s}", divider, unit);
        trial found = try_pattern(pattern, ids);
        if (10 * found.matches >= 9 * (size_t)ids->len && 3 * found.subjects <= 2 * found.matches &&
            found.subjects > 1) {
            return g_strdup_printf("{subject}%s%s{%s}", divider,
                                   found.dashed == found.matches ? "-" : "", unit);
        }
    }
    return NULL;
}

/* The side whose ids follow the stated pattern, or some pattern with a unit, or any. */
static txs_side side_by_ids(const txs_join *join)
{
    const char *stated = join->request->id_pattern;
    size_t scores[2];
    for (txs_side side = TXS_ROWS; side <= TXS_COLUMNS; side++) {
        const GPtrArray *ids = join->matrix->ids[side];
        g_autofree char *guessed = stated == NULL ? guess_pattern(ids) : NULL;
        scores[side] = stated != NULL    ? 10 * try_pattern(stated, ids).matches / ids->len
                       : guessed != NULL ? 1 + !g_str_has_suffix(guessed, "{time}")
                                         : 0;
    }
    return scores[TXS_ROWS] == scores[TXS_COLUMNS]  ? TXS_EITHER_SIDE
           : scores[TXS_ROWS] > scores[TXS_COLUMNS] ? TXS_ROWS
                                                    : TXS_COLUMNS;
}

static bool ask_for_samples(txs_join *join)
{
    return txs_add_fault(
        join->error, (txs_place){.field = "samples", .file = join->matrix->name}, "missing_field",
        "%s does not say which subject and time each sample is from. Give a samples table or, if "
        "the ids tell, their pattern, such as {subject}_D{day}.",
        join->matrix->name);
}

bool txs_join_take_own_samples(txs_join *join)
{
    txs_matrix *matrix = join->matrix;
    if (matrix == NULL) {
        return false;
    }
    if (matrix->samples != NULL) {
        join->samples = join->sheets[TXS_INPUT_SAMPLES] = g_steal_pointer(&matrix->samples);
        return true;
    }
    txs_side side = join->request->sample_side;
    side = side != TXS_EITHER_SIDE ? side : matrix->sample_side;
    side = matrix->sample_side = side != TXS_EITHER_SIDE ? side : side_by_ids(join);
    if (side == TXS_EITHER_SIDE) {
        return ask_for_samples(join);
    }
    join->samples = join->sheets[TXS_INPUT_SAMPLES] = txs_sheet_new(matrix->name, &join->reading);
    txs_sheet_add_id_column(join->samples, "");
    bool appended = true;
    for (guint i = 0; appended && i < matrix->ids[side]->len; i++) {
        size_t row = side == TXS_ROWS ? txs_matrix_place(matrix, (const uint32_t[]){i, 0}).row : 1;
        appended = txs_sheet_append(join->samples, &(txs_row){.number = row},
                                    matrix->ids[side]->pdata[i], join->error);
    }
    return appended;
}

static bool has_column(const txs_sheet *sheet, bool (*usual)(const char *name))
{
    g_autoptr(GPtrArray) columns = txs_sheet_select(sheet, usual);
    return columns->len > 0;
}

/* `wanted` marks the parts to add, or is NULL for all. */
static bool add_parts(txs_join *join, size_t id_column, const char *pattern, const bool *wanted)
{
    txs_sheet *sheet = join->samples;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) regex = compile(pattern, names);
    if (regex == NULL) {
        return txs_add_fault(
            join->error, TXS_FIELD("id_pattern"), "invalid_value",
            "The pattern of the ids needs from 1 to %d parts, as in {subject}_D{day}.", MAX_PARTS);
    }
    GPtrArray *parts[MAX_PARTS] = {0};
    for (guint k = 0; k < names->len; k++) {
        if (wanted == NULL && txs_sheet_find(sheet, names->pdata[k]) != NULL) {
            return txs_add_fault(
                join->error, TXS_FIELD("id_pattern"), "repeated_column",
                "%s has a column %s already. In the pattern of the ids, write another name or *.",
                sheet->name, (char *)names->pdata[k]);
        }
        parts[k] = wanted == NULL || wanted[k]
                       ? txs_sheet_add_column(sheet, names->pdata[k], TXS_NO_COLUMN)->cells
                       : NULL;
    }
    size_t matches = 0;
    for (size_t row = 0; row < sheet->num_rows; row++) {
        g_autoptr(GMatchInfo) match = NULL;
        bool matched = g_regex_match_full(regex, txs_cell(&sheet->columns[id_column], row), -1, 0,
                                          0, &match, NULL);
        for (guint k = 0; matched && k < names->len; k++) {
            g_autofree char *part = g_match_info_fetch(match, (int)k + 1);
            if (parts[k] != NULL) {
                parts[k]->pdata[row] = (char *)txs_keep_text(sheet->store, part);
            }
        }
        matches += matched;
    }
    return 2 * matches > sheet->num_rows ||
           txs_add_fault(
               join->error, (txs_place){.field = "id_pattern", .file = sheet->name},
               "invalid_value",
               "Only %zu of the %zu ids in %s follow the pattern. The first is %s.", matches,
               sheet->num_rows, sheet->name,
               txs_excerpt_of(sheet->num_rows > 0 ? txs_cell(&sheet->columns[id_column], 0) : "")
                   .text);
}

bool txs_join_split_ids(txs_join *join, size_t id_column)
{
    const txs_import_request *request = join->request;
    const txs_sheet *sheet = join->samples;
    if (request->id_pattern != NULL) {
        return add_parts(join, id_column, request->id_pattern, NULL);
    }
    const bool lacks[] = {request->subject_columns == NULL && !has_column(sheet, txs_names_subject),
                          request->time_column == NULL && !has_column(sheet, txs_names_time) &&
                              !has_column(sheet, txs_names_occasion)};
    g_autofree char *pattern =
        lacks[0] || lacks[1] ? guess_pattern(sheet->columns[id_column].cells) : NULL;
    if (pattern != NULL && !g_str_has_suffix(pattern, "{time}")) {
        txs_diagnose(join->notices, TXS_NOTE,
                     (txs_place){.field = "id_pattern", .file = sheet->name}, "ids_split",
                     "The sample ids were read as %s, for each one's %s. If that is "
                     "wrong, give their pattern, or choose the columns.",
                     pattern,
                     !lacks[1]   ? "subject"
                     : !lacks[0] ? "time"
                                 : "subject and time");
        return add_parts(join, id_column, pattern, lacks);
    }
    if (pattern != NULL && lacks[0] && lacks[1]) {
        txs_add_fault(join->error, (txs_place){.field = "id_pattern", .file = sheet->name},
                      "missing_column",
                      "No column of %s has a usual name for the subject or the time. If the ids "
                      "hold them, read them as %s; else choose the two columns.",
                      sheet->name, pattern);
        txs_error_offer(*join->error, (const char *const[]){pattern, NULL});
        return false;
    }
    return sheet->num_columns > 1 || !join->reading.holds_metadata || ask_for_samples(join);
}
