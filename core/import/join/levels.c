/* Which labels of a column are treatments, and which are their controls. */
#include "core/import/join/treatment.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

/* The label that comes first in time; NULL if two tie. */
static const char *earliest_level(const txs_treatment *item)
{
    const double *times = item->join->study->sample_times;
    const char *level = NULL;
    double earliest = INFINITY;
    for (size_t i = 0; i < item->count; i++) {
        const char *cell = txs_treatment_cell(item, i);
        if (!txs_is_missing(cell) && times[i] <= earliest) {
            bool alone = times[i] < earliest || g_strcmp0(level, cell) == 0;
            level = alone ? cell : NULL;
            earliest = times[i];
        }
    }
    return level;
}

static void ask_for_reference(const txs_treatment *item, GPtrArray *levels)
{
    txs_treatment_field field = txs_field_of(item->index, "reference");
    g_autofree char *examples = txs_name_examples(levels);
    txs_add_fault(item->join->error, txs_treatment_place(item, &field), "ambiguous_reference",
                  "It is not clear which label of the column %s means untreated. Choose among %s, "
                  "or say that none does.",
                  item->column->name, examples);
    txs_offer_names(*item->join->error, levels);
    txs_recommend(txs_last_fault(*item->join->error), field.text, g_variant_new_strv(NULL, 0));
}

bool txs_check_labels(const txs_treatment *item, const char *const *labels, const char *member)
{
    bool found = true;
    for (const char *const *at = labels; at != NULL && *at != NULL; at++) {
        found &= txs_join_check_level(item->join, item->column, item->rows, item->count, *at,
                                      txs_field_of(item->index, member).text);
    }
    return found;
}

/* The name of the intervention that a label becomes. `stem` may be NULL. */
static char *name_label(const txs_treatment *item, const char *stem, const char *level)
{
    bool vague =
        !isnan(txs_parse_number(level, item->column->mark)) || !isnan(txs_parse_switch(level));
    return stem != NULL || vague
               ? g_strjoin("_", stem != NULL ? stem : item->column->name, level, NULL)
               : g_strdup(level);
}

void txs_add_labels(const txs_treatment *item, GPtrArray *levels)
{
    txs_join *join = item->join;
    txs_treatment_field field = txs_field_of(item->index, "level");
    if (levels->len > TXS_MAX_INTERVENTIONS + 1) {
        txs_add_fault(join->error, txs_treatment_place(item, &field), "too_many_interventions",
                      "The column %s has %u labels, and a dataset holds at most %zu interventions. "
                      "Choose the one that means treated.",
                      item->column->name, levels->len, TXS_MAX_INTERVENTIONS);
        return;
    }
    const char *earliest[] = {item->stints == NULL ? earliest_level(item) : NULL, NULL};
    const char *const *references =
        item->request->references != NULL ? item->request->references : earliest;
    const char *reference = references[0];
    /* A phase of which nothing was sequenced may be the baseline, or only a screening. */
    if (reference != NULL && references == earliest &&
        !g_ptr_array_find_with_equal_func(levels, reference, g_str_equal, NULL)) {
        g_ptr_array_add(levels, (char *)g_steal_pointer(&reference));
    }
    if (reference == NULL && references == earliest) {
        if (item->stints != NULL || join->clock.known) {
            ask_for_reference(item, levels);
        }
        return;
    }
    const char *given = item->request->name;
    size_t treated = 0;
    for (guint k = 0; k < levels->len; k++) {
        treated += !txs_is_among(item, levels->pdata[k], references);
    }
    bool alone = treated == 1;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint k = 0; k < levels->len; k++) {
        const char *level = levels->pdata[k];
        if (!txs_is_among(item, level, references)) {
            char *name = given != NULL && alone ? g_strdup(given) : name_label(item, given, level);
            g_ptr_array_add(names, name);
            txs_add_indicator(item, name, (const char *const[]){level, NULL});
        }
    }
    g_autofree char *examples = txs_name_examples(names);
    if (names->len == 0) {
        txs_add_fault(join->error, txs_treatment_place(item, &field), "never_given",
                      "The column %s holds only %s, which means untreated.", item->column->name,
                      reference);
    }
    txs_note_file(join->notices, item->column->sheet->name, "labels_encoded",
                  "The column %s became on/off interventions, against the reference %s: "
                  "%s.",
                  item->column->name, reference != NULL ? reference : "of their baselines",
                  examples);
}

/* Whether a label is given in place of the entry's level, as another arm or another period of a
 * crossover is. A mere phase comes on the same side of the level in the subjects that have both. */
static bool is_rival(const txs_treatment *item, const char *label)
{
    const size_t *subjects = item->join->study->sample_subjects;
    size_t orders[2] = {0};
    size_t holders = 0;
    for (size_t i = 0; i < item->count;) {
        size_t ours = SIZE_MAX;
        size_t theirs = SIZE_MAX;
        for (size_t subject = subjects[i]; i < item->count && subjects[i] == subject; i++) {
            ours = txs_is_among(item, txs_treatment_cell(item, i), item->request->levels)
                       ? MIN(ours, i)
                       : ours;
            theirs = strcmp(txs_treatment_cell(item, i), label) == 0 ? MIN(theirs, i) : theirs;
        }
        holders += theirs != SIZE_MAX;
        orders[ours < theirs] += ours != SIZE_MAX && theirs != SIZE_MAX;
    }
    return holders >= 2 && (orders[0] + orders[1] == 0 || 5 * MIN(orders[0], orders[1]) > holders);
}

/* What the request's entries for this column say of a label. */
typedef struct {
    bool treated;
    bool untreated;
    size_t first_with_reference; /* the index of an entry, or SIZE_MAX */
} claims;

static claims find_claims(const txs_treatment *item, const char *label)
{
    const txs_import_request *request = item->join->request;
    claims found = {.first_with_reference = SIZE_MAX};
    for (size_t d = request->num_interventions; d-- > 0;) {
        const txs_intervention_request *other = &request->interventions[d];
        const char *name = other->column != NULL ? other->column : other->name;
        if (name != NULL && txs_sheet_find(item->named->sheet, name) == item->named) {
            found.treated |= txs_is_among(item, label, other->levels);
            found.untreated |= txs_is_among(item, label, other->references);
            found.first_with_reference = other->references != NULL ? d : found.first_with_reference;
        }
    }
    return found;
}

/* The labels beside an entry's level. Another treatment must never pass for a control. */
void txs_settle_other_labels(const txs_treatment *item, const GPtrArray *levels)
{
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    g_autoptr(GPtrArray) rivals = g_ptr_array_new();
    size_t owner = SIZE_MAX;
    for (guint k = 0; k < levels->len; k++) {
        char *label = levels->pdata[k];
        claims found = find_claims(item, label);
        owner = found.first_with_reference;
        if (!found.treated) {
            bool rival = !found.untreated && (item->stints != NULL ||
                                              (levels->len <= TXS_MAX_INTERVENTIONS &&
                                               !txs_means_rest(label) && is_rival(item, label)));
            g_ptr_array_add(rival ? rivals : rest, label);
        }
    }
    if (owner == SIZE_MAX && rivals->len > 0 && rivals->len + rest->len > 1) {
        g_ptr_array_extend(rivals, rest, NULL, NULL);
        ask_for_reference(item, rivals);
        return;
    }
    const char *file = item->column->sheet->name;
    for (guint k = 0; owner == item->index && k < MIN(rivals->len, TXS_MAX_INTERVENTIONS); k++) {
        g_autofree char *name = name_label(item, NULL, rivals->pdata[k]);
        txs_add_indicator(item, name, (const char *const[]){rivals->pdata[k], NULL});
    }
    if (owner == item->index) {
        txs_note_names(item->join->notices, file, "labels_encoded", rivals,
                       "Other treatments became interventions of their own");
    }
    if (rest->len > 1) {
        g_autofree char *lead = g_strdup_printf(
            "These labels of the column %s all count as untreated", item->column->name);
        txs_note_names(item->join->notices, file, "labels_pooled", rest, lead);
    }
}
