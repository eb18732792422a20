#include "core/import/join/series.h"

#include "core/import/join/periods.h"
#include "core/import/text/roles.h"

#include <string.h>

enum {
    MAX_DIVIDERS = 200
};

/* A new partition, with each part split by the column. A missing cell is a label of its own unless
 * the column is `needed`. */
static txs_partition refine(const txs_join *join, const txs_partition *coarse,
                            const txs_column *column, bool needed)
{
    txs_partition fine = {.parts = g_new(size_t, join->picks->len)};
    g_autoptr(GHashTable) seen = txs_name_table_new();
    g_autoptr(GStringChunk) store = g_string_chunk_new(1 << 12);
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; i < join->picks->len; i++) {
        const char *cell = txs_cell(column, txs_join_pick(join, i)->row);
        fine.parts[i] = TXS_NO_MATCH;
        if (coarse->parts[i] == TXS_NO_MATCH || (needed && txs_is_missing(cell))) {
            continue;
        }
        g_string_printf(key, "%zu %s", coarse->parts[i], cell);
        const size_t *known = g_hash_table_lookup(seen, key->str);
        fine.parts[i] = known != NULL ? *known : fine.num_parts++;
        fine.num_placed++;
        if (known == NULL) {
            g_hash_table_insert(seen, g_string_chunk_insert(store, key->str), &fine.parts[i]);
        }
    }
    return fine;
}

static void split(const txs_join *join, txs_partition *partition, const txs_column *column,
                  bool needed)
{
    if (column != NULL) {
        txs_partition fine = refine(join, partition, column, needed);
        txs_partition_clear(partition);
        *partition = fine;
    }
}

txs_partition txs_partition_by(const txs_join *join, void *const *columns, size_t count)
{
    txs_partition partition = {g_new0(size_t, join->picks->len), join->picks->len > 0,
                               join->picks->len};
    for (size_t c = 0; c < count; c++) {
        split(join, &partition, columns[c], true);
    }
    return partition;
}

void txs_partition_clear(txs_partition *partition)
{
    g_clear_pointer(&partition->parts, g_free);
}

bool txs_varies_within(const txs_join *join, const txs_partition *partition,
                       const txs_column *column)
{
    g_autofree const char **firsts = g_new0(const char *, partition->num_parts);
    for (size_t i = 0; i < join->picks->len; i++) {
        const char *cell = txs_cell(column, txs_join_pick(join, i)->row);
        size_t part = partition->parts[i];
        if (part != TXS_NO_MATCH && !txs_is_missing(cell)) {
            if (firsts[part] != NULL && g_ascii_strcasecmp(firsts[part], cell) != 0) {
                return true;
            }
            firsts[part] = cell;
        }
    }
    return false;
}

static size_t repeats_in(const txs_partition *visits)
{
    return visits->num_placed - visits->num_parts;
}

static size_t repeats_left(const txs_join *join, const txs_partition *visits,
                           const txs_column *divider)
{
    g_auto(txs_partition) fine = refine(join, visits, divider, false);
    return repeats_in(&fine);
}

/* Whether many samples repeat a visit, and the column tells most of them apart. */
static bool divides(const txs_join *join, const txs_partition *visits, const txs_column *divider)
{
    return divider != NULL && 10 * repeats_in(visits) > join->picks->len &&
           2 * repeats_left(join, visits, divider) < repeats_in(visits);
}

/* By subject, time, and the columns of which the request has said what they mean. */
static txs_partition find_visits(const txs_join *join, const GPtrArray *subject)
{
    const txs_import_request *request = join->request;
    txs_partition visits = txs_partition_by(join, subject->pdata, subject->len);
    split(join, &visits, join->time_column, true);
    split(join, &visits, join->period_column, false);
    split(join, &visits, join->site_column, false);
    for (const char *const *name = request->replicate_columns; name != NULL && *name != NULL;
         name++) {
        split(join, &visits, txs_sheet_find(join->samples, *name), false);
    }
    for (const char *const *name = request->categorical; name != NULL && *name != NULL; name++) {
        const txs_column *column = txs_sheet_find(join->samples, *name);
        split(join, &visits, divides(join, &visits, column) ? column : NULL, false);
    }
    return visits;
}

size_t txs_join_count_clashes(const txs_join *join, const GPtrArray *subject)
{
    g_auto(txs_partition) visits = find_visits(join, subject);
    g_auto(txs_partition) timed = txs_partition_by(join, (void *[]){(void *)join->time_column}, 1);
    return timed.num_placed - visits.num_parts;
}

/* Week 4 of the first period and of the second must not be averaged as repeats. */
static bool ask_for_period_starts(txs_join *join, const txs_column *period)
{
    g_autoptr(GPtrArray) periods = txs_column_levels(period, NULL, 0);
    g_autofree char *examples = txs_name_examples(periods);
    txs_add_fault(join->error, (txs_place){"period_starts", join->samples->name, 0, period->name},
                  "time_restarts",
                  "The column %s starts again in each %s. Give the %s of the "
                  "study at which each began, washouts included: %s.",
                  join->time_column->name, period->name, join->time_column->name, examples);
    txs_offer_names(*join->error, periods);
    return false;
}

static void offer_other_subjects(txs_join *join, const GPtrArray *subject,
                                 const txs_column *divider)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, (char *)divider->name);
    for (guint c = 0; c < subject->len; c++) {
        g_ptr_array_add(names, (char *)((const txs_column *)subject->pdata[c])->name);
    }
    txs_recommend(txs_last_fault(*join->error), "columns.subject", txs_list_value(names));
}

static void offer_replicates(txs_join *join, const txs_column *divider)
{
    txs_recommend(txs_last_fault(*join->error), "columns.replicate",
                  txs_list_value_with(join->request->replicate_columns, divider->name));
}

/* Mouse 1 of one experiment is not mouse 1 of the next, and nobody has two treatments at once. */
static bool ask_for_subjects(txs_join *join, const GPtrArray *subject, const txs_column *divider,
                             bool treatment)
{
    txs_add_fault(join->error,
                  (txs_place){"columns.subject", join->samples->name, 0, divider->name},
                  treatment ? "subjects_or_periods" : "ambiguous_column",
                  "Samples of one %s and time differ in %s. Are they from different subjects, %s",
                  ((const txs_column *)subject->pdata[subject->len - 1])->name, divider->name,
                  treatment ? "or does the time start again in each period of a crossover? If it "
                              "does, choose the column of periods, and give each one's start."
                            : "or are they replicates, to be averaged?");
    offer_other_subjects(join, subject, divider);
    if (!treatment) {
        offer_replicates(join, divider);
    }
    return false;
}

static bool ask_for_site(txs_join *join, const GPtrArray *subject, const txs_column *site)
{
    g_autofree char *field = g_strconcat("keep.", site->name, NULL);
    g_autofree size_t *rows = txs_join_sample_rows(join, site);
    g_autoptr(GPtrArray) levels = txs_column_levels(site, rows, join->picks->len);
    g_autofree char *examples = txs_name_examples(levels);
    txs_add_fault(join->error, (txs_place){field, join->samples->name, 0, site->name},
                  "several_sites",
                  "Samples of one subject differ in %s: %s. Is one of these to be kept, is each a "
                  "series of its own, or are they replicates, to be averaged?",
                  site->name, examples);
    txs_offer_names(*join->error, levels);
    if (join->site_column == NULL) {
        txs_recommend(txs_last_fault(*join->error), "columns.site",
                      g_variant_new_string(site->name));
    }
    offer_replicates(join, site);
    if (!txs_names_site(site->name)) {
        offer_other_subjects(join, subject, site);
    }
    return false;
}

/* A column that is named as a site needs fewer repeats, and one named as a body site none. */
static const txs_column *find_named_site(const txs_join *join, const GPtrArray *subject,
                                         const txs_partition *visits)
{
    g_autoptr(GPtrArray) sites = txs_sheet_select(join->samples, txs_names_site);
    g_auto(txs_partition) subjects = txs_partition_by(join, subject->pdata, subject->len);
    for (guint c = 0; c < MIN(sites->len, MAX_DIVIDERS); c++) {
        const txs_column *site = sites->pdata[c];
        if (site != join->site_column && !txs_is_listed(site, join->request->categorical) &&
            !txs_is_listed(site, join->request->replicate_columns) &&
            txs_varies_within(join, txs_names_body_site(site->name) ? &subjects : visits, site)) {
            return site;
        }
    }
    return NULL;
}

/* Of the columns whose labels recur, the one that leaves the fewest repeats with the fewest labels.
 */
static const txs_column *find_divider(const txs_join *join, const txs_partition *visits)
{
    const txs_column *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t c = 0; c < MIN(join->samples->num_columns, MAX_DIVIDERS); c++) {
        const txs_column *column = &join->samples->columns[c];
        if (!divides(join, visits, column)) {
            continue;
        }
        g_autofree size_t *rows = txs_join_sample_rows(join, column);
        g_autoptr(GPtrArray) levels = txs_column_levels(column, rows, join->picks->len);
        size_t cost = repeats_left(join, visits, column) * join->picks->len + levels->len;
        if (2 * levels->len <= join->picks->len &&
            (cost < least || (cost == least && txs_compare_names(column->name, best->name) < 0))) {
            best = column;
            least = cost;
        }
    }
    return best;
}

bool txs_join_check_series(txs_join *join, const GPtrArray *subject)
{
    if (join->time_column == NULL) {
        return true;
    }
    g_auto(txs_partition) visits = find_visits(join, subject);
    const txs_column *site = find_named_site(join, subject, &visits);
    if (site != NULL) {
        return ask_for_site(join, subject, site);
    }
    const txs_column *period = txs_join_find_period(join, NULL);
    if (divides(join, &visits, period)) {
        return ask_for_period_starts(join, period);
    }
    for (size_t d = 0; d < join->request->num_interventions; d++) {
        const char *name = join->request->interventions[d].column;
        const txs_column *treatment = name != NULL ? txs_sheet_find(join->samples, name) : NULL;
        if (divides(join, &visits, treatment)) {
            return ask_for_subjects(join, subject, treatment, true);
        }
    }
    const txs_column *divider = find_divider(join, &visits);
    return divider == NULL ||
           (txs_names_setting(divider->name) ? ask_for_subjects(join, subject, divider, false)
                                             : ask_for_site(join, subject, divider));
}
