/* Which subject each sample belongs to. This puts the samples in their final order. */
#include "core/import/join/join.h"
#include "core/import/text/roles.h"

#include <string.h>

enum {
    MAX_SITE_COLUMNS = 8
};

static int compare_picks(const void *left, const void *right)
{
    const txs_pick *first = left;
    const txs_pick *second = right;
    int order = txs_compare_names(first->subject, second->subject);
    if (order == 0) {
        order = (first->time > second->time) - (first->time < second->time);
    }
    return order != 0 ? order : txs_compare_names(first->id, second->id);
}

/* The samples that share a subject and a time with an earlier one, or have a time and no subject.
 */
static size_t count_clashes(const txs_join *join, const txs_column *column, const txs_column *site)
{
    g_autoptr(GHashTable) seen = txs_name_table_new();
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    size_t clashes = 0;
    size_t missing = 0;
    for (size_t i = 0; i < join->picks->len; i++) {
        size_t row = txs_join_pick(join, i)->row;
        const char *time = txs_cell(join->time_column, row);
        if (txs_is_missing(time) || txs_is_missing(txs_cell(column, row))) {
            missing += !txs_is_missing(time);
            continue;
        }
        char *key = g_strconcat(
            txs_cell(column, row), "\n", time, "\n", site != NULL ? txs_cell(site, row) : "", "\n",
            join->period_column != NULL ? txs_cell(join->period_column, row) : "", NULL);
        g_ptr_array_add(keys, key);
        clashes += !g_hash_table_add(seen, key);
    }
    return clashes + missing;
}

static bool names_body_site(const char *name)
{
    return txs_name_is(name, "bodysite samplesite samplingsite tissue bodyhabitat hostbodysite "
                             "compartment anatomicalsite");
}

static bool names_site(const char *name)
{
    return names_body_site(name) ||
           txs_name_is(name, "site sampletype specimentype samplesource location");
}

static bool varies_within(const txs_join *join, const txs_column *site, const txs_column *subjects)
{
    g_autoptr(GHashTable) firsts = txs_name_table_new();
    for (size_t i = 0; i < join->picks->len; i++) {
        size_t row = txs_join_pick(join, i)->row;
        const char *subject = txs_cell(subjects, row);
        const char *cell = txs_cell(site, row);
        if (!txs_is_missing(subject) && !txs_is_missing(cell)) {
            const char *first = g_hash_table_lookup(firsts, subject);
            if (first != NULL && g_ascii_strcasecmp(first, cell) != 0) {
                return true;
            }
            g_hash_table_insert(firsts, (char *)subject, (char *)cell);
        }
    }
    return false;
}

static bool is_categorical(const txs_join *join, const txs_column *column)
{
    for (const char *const *name = join->request->categorical; name != NULL && *name != NULL;
         name++) {
        if (txs_sheet_find(join->samples, *name) == column) {
            return true;
        }
    }
    return false;
}

/* A subject's gut and skin are two series, which must not be averaged or strung together. */
static bool check_one_site(txs_join *join, const txs_column *column)
{
    g_autoptr(GPtrArray) sites = txs_sheet_select(join->samples, names_site);
    for (guint c = 0; c < MIN(sites->len, MAX_SITE_COLUMNS) && join->time_column != NULL; c++) {
        const txs_column *site = sites->pdata[c];
        if (is_categorical(join, site) || !varies_within(join, site, column) ||
            (!names_body_site(site->name) &&
             count_clashes(join, column, site) == count_clashes(join, column, NULL))) {
            continue;
        }
        g_autofree char *field = g_strconcat("keep.", site->name, NULL);
        g_autofree size_t *rows = txs_join_sample_rows(join, site);
        g_autoptr(GPtrArray) levels = txs_column_levels(site, rows, join->picks->len);
        g_autofree char *examples = txs_name_examples(levels);
        txs_add_fault(join->error, (txs_place){field, join->samples->name, 0, site->name},
                      "several_sites",
                      "Samples of one subject differ in %s. Set %s to one of: %s. Or set "
                      "columns.subject to [\"%s\", \"%s\"] for a series "
                      "per site, or list %s in categorical to take them as one series.",
                      site->name, field, examples, column->name, site->name, site->name);
        txs_offer_names(*join->error, levels);
        return false;
    }
    return true;
}

/* Whether `divider` tells apart many samples that share a subject and a time. */
static bool divides(const txs_join *join, const txs_column *column, const txs_column *divider)
{
    if (divider == NULL || join->time_column == NULL) {
        return false;
    }
    size_t clashes = count_clashes(join, column, NULL);
    return 10 * clashes > join->picks->len && 2 * count_clashes(join, column, divider) < clashes;
}

/* Week 4 of the first period and of the second must not be averaged as repeats. */
static bool check_one_clock(txs_join *join, const txs_column *column)
{
    const txs_column *period = txs_join_find_period(join, NULL);
    if (divides(join, column, period)) {
        g_autoptr(GPtrArray) periods = txs_column_levels(period, NULL, 0);
        g_autofree char *examples = txs_name_examples(periods);
        txs_add_fault(join->error,
                      (txs_place){"period_starts", join->samples->name, 0, period->name},
                      "time_restarts",
                      "The column %s starts again in each %s. In period_starts, give the %s of the "
                      "study at which each began, washouts included: %s.",
                      join->time_column->name, period->name, join->time_column->name, examples);
        txs_offer_names(*join->error, periods);
        return false;
    }
    for (size_t d = 0; d < join->request->num_interventions; d++) {
        const char *name = join->request->interventions[d].column;
        const txs_column *treatment = name != NULL ? txs_sheet_find(join->samples, name) : NULL;
        if (divides(join, column, treatment)) {
            txs_add_fault(
                join->error,
                (txs_place){"columns.subject", join->samples->name, 0, treatment->name},
                "ambiguous_column",
                "Samples of one %s and time differ in %s. If they are different subjects, "
                "set columns.subject to [\"%s\", \"%s\"]. If the time starts again in each "
                "period of a crossover, set columns.period and period_starts.",
                column->name, treatment->name, treatment->name, column->name);
            return false;
        }
    }
    return true;
}

static bool names_setting(const char *name)
{
    return txs_names_group(name) ||
           txs_name_is(name, "experiment exp cohort room vendor study trial group arm");
}

/* Mouse 1 of one experiment is not mouse 1 of the next. */
static bool check_numbering(txs_join *join, const txs_column *column)
{
    g_autoptr(GPtrArray) settings = txs_sheet_select(join->samples, names_setting);
    for (guint c = 0; c < MIN(settings->len, MAX_SITE_COLUMNS); c++) {
        const txs_column *setting = settings->pdata[c];
        if (!is_categorical(join, setting) && divides(join, column, setting)) {
            return txs_add_fault(
                join->error, (txs_place){"columns.subject", join->samples->name, 0, setting->name},
                "ambiguous_column",
                "Samples of one %s and time differ in %s. If they are different subjects, set "
                "columns.subject to "
                "[\"%s\", \"%s\"]. If they are repeats, list %s in categorical, and they are "
                "averaged.",
                column->name, setting->name, setting->name, column->name, setting->name);
        }
    }
    return true;
}

static bool check_series(txs_join *join, const txs_column *column)
{
    return check_one_site(join, column) && check_one_clock(join, column) &&
           check_numbering(join, column);
}

static const txs_column *guess_subject_column(txs_join *join)
{
    g_autoptr(GPtrArray) named = txs_sheet_select(join->samples, txs_names_subject);
    if (named->len == 1 && !check_series(join, named->pdata[0])) {
        return NULL;
    }
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    for (guint c = 0; c < named->len; c++) {
        const txs_column *column = named->pdata[c];
        size_t clashes = join->time_column != NULL ? count_clashes(join, column, NULL) : 0;
        /* Alone, a column may have some repeats. With many, mouse 1 is likely a mouse per cage. */
        bool tolerable = named->len == 1 && (5 * clashes <= join->picks->len ||
                                             txs_name_is(column->name, "subject subjectid"));
        if (clashes == 0 || tolerable) {
            g_ptr_array_add(fitting, named->pdata[c]);
        } else if (named->len == 1) {
            txs_add_fault(
                join->error, (txs_place){"columns.subject", join->samples->name, 0, column->name},
                "ambiguous_column",
                "If %s is the subject, %zu samples repeat a subject and a time, or lack a "
                "subject. Set columns.subject to %s if that is so, or else to the list of "
                "columns that identify a subject together.",
                column->name, clashes, column->name);
            txs_error_offer(*join->error, (const char *const[]){column->name, NULL});
            return NULL;
        }
    }
    if (join->time_column == NULL && named->len > 1) {
        return NULL; /* The time may settle it. */
    }
    const txs_column *chosen = txs_join_choose(
        join, join->samples, fitting->len > 0 ? fitting : named, "subject", "columns.subject");
    if (chosen != NULL && named->len > 1) {
        check_one_site(join, chosen);
    }
    return chosen;
}

/* Empty after a fault. */
static GPtrArray *find_subject_columns(txs_join *join)
{
    const char *const *names = join->request->subject_columns;
    GPtrArray *columns = g_ptr_array_new();
    if (names == NULL) {
        g_ptr_array_add(columns, (txs_column *)guess_subject_column(join));
    }
    for (size_t i = 0; names != NULL && names[i] != NULL; i++) {
        g_ptr_array_add(columns, (txs_column *)txs_sheet_require(join->samples, names[i],
                                                                 "columns.subject", join->error));
    }
    if (g_ptr_array_find(columns, NULL, NULL) ||
        (names != NULL && columns->len == 1 && !check_series(join, columns->pdata[0]))) {
        g_ptr_array_set_size(columns, 0);
    } else if (columns->len == 1) {
        txs_join_use(join, columns->pdata[0]);
    }
    for (guint c = 0; c < columns->len; c++) {
        txs_join_unify(join, columns->pdata[c]);
    }
    return columns;
}

/* Returns the first of the columns that is missing in the pick's row, or NULL. */
static const txs_column *name_subject(txs_join *join, txs_pick *pick, const GPtrArray *columns)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint c = 0; c < columns->len; c++) {
        const char *cell = txs_cell(columns->pdata[c], pick->row);
        if (txs_is_missing(cell)) {
            return columns->pdata[c];
        }
        g_string_append_printf(name, "%s%s", c > 0 ? ":" : "", cell);
    }
    pick->subject = g_string_chunk_insert(join->store, name->str);
    return NULL;
}

/* Blanks and mock communities have neither subject nor time. If many rows lack just one of the two,
 * as below merged cells, they are real samples. */
static void drop_unplaced(txs_join *join, const GPtrArray *columns)
{
    for (size_t i = 0; i < join->picks->len; i++) {
        name_subject(join, txs_join_pick(join, i), columns);
    }
    txs_join_exclude_subjects(join);
    size_t count = join->picks->len;
    g_autofree bool *drop = g_new(bool, count);
    g_autofree const txs_column **gaps = g_new(const txs_column *, count);
    size_t num_gaps = 0;
    for (size_t i = 0; i < count; i++) {
        txs_pick *pick = txs_join_pick(join, i);
        const txs_column *subject = name_subject(join, pick, columns);
        const txs_column *time = join->time_column;
        time = time != NULL && txs_is_missing(txs_cell(time, pick->row)) ? time : NULL;
        drop[i] = subject != NULL || time != NULL;
        gaps[i] = subject == NULL ? time : time == NULL ? subject : NULL;
        num_gaps += gaps[i] != NULL;
    }
    for (size_t i = 0; 10 * num_gaps > count && i < count; i++) {
        if (gaps[i] != NULL) {
            txs_cell_fault(
                join->error, gaps[i], txs_join_pick(join, i)->row, NULL, "empty_cell",
                "every sample needs a subject and a time. Fill it in, or remove the row.");
        }
    }
    txs_join_drop(join, drop, join->samples->name, "samples_unplaced",
                  "Samples without a subject or a time were dropped",
                  "samples without a subject or a time");
}

static void list_samples(txs_join *join)
{
    txs_study *study = join->study;
    size_t count = study->num_samples = join->picks->len;
    bool has_loads = join->request->loads.bytes != NULL || join->request->load_columns != NULL;
    study->samples = g_new0(char *, count + 1);
    study->subjects = g_new0(char *, count + 1);
    study->sample_subjects = g_new(size_t, count);
    study->sample_times = g_new0(double, count);
    study->loads = has_loads ? g_new(double, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        const txs_pick *pick = txs_join_pick(join, i);
        if (i == 0 || strcmp(pick->subject, pick[-1].subject) != 0) {
            study->subjects[study->num_subjects++] = g_strdup(pick->subject);
        }
        study->samples[i] = g_strdup(pick->id);
        study->sample_subjects[i] = study->num_subjects - 1;
        if (study->loads != NULL) {
            study->loads[i] = pick->load;
        }
    }
}

static void note_subjects(txs_join *join)
{
    g_autoptr(GPtrArray) repeats = g_ptr_array_new();
    g_autoptr(GPtrArray) single = g_ptr_array_new();
    const size_t *subjects = join->study->sample_subjects;
    size_t count = join->picks->len;
    for (size_t i = 0, times = 0; i < count; i++) {
        const txs_pick *pick = txs_join_pick(join, i);
        bool last = i + 1 == count || subjects[i + 1] != subjects[i];
        bool as_before = times > 0 && pick[-1].time == pick->time;
        if (as_before || (!last && pick[1].time == pick->time)) {
            g_ptr_array_add(repeats, (char *)pick->id);
        }
        times += !as_before;
        if (last && times == 1) {
            g_ptr_array_add(single, (char *)pick->subject);
        }
        times = last ? 0 : times;
    }
    txs_note_names(join->notices, join->samples->name, "samples_averaged", repeats,
                   "Samples of one subject at one time are averaged in every analysis");
    txs_note_names(join->notices, join->samples->name, "single_sample_subjects", single,
                   "Subjects that were sampled only once cannot train a model");
}

bool txs_join_name_subjects(txs_join *join)
{
    join->time_column = txs_join_find_time(join);
    GHashTable *starts = join->request->period_starts;
    if (starts != NULL && g_hash_table_size(starts) > 0) {
        join->period_column = txs_join_find_period(join, "period_starts");
    }
    g_autoptr(GPtrArray) columns = find_subject_columns(join);
    if (columns->len > 0) {
        drop_unplaced(join, columns);
    }
    return columns->len > 0;
}

bool txs_join_list_samples(txs_join *join)
{
    if (join->picks->len == 0) {
        return false;
    }
    g_array_sort(join->picks, compare_picks);
    list_samples(join);
    note_subjects(join);
    return true;
}

void txs_join_match_subjects(txs_join *join)
{
    if (join->subjects == NULL) {
        return;
    }
    g_autoptr(GPtrArray) ids = txs_join_subject_ids(join);
    const txs_column *keys =
        txs_join_use(join, txs_join_key_column(join, join->subjects, ids, txs_names_subject));
    const char *const *stated = join->request->subject_columns;
    if (stated != NULL && stated[1] == NULL && txs_sheet_find(join->subjects, stated[0]) != NULL) {
        g_hash_table_remove(join->used_columns, keys);
        keys = txs_join_use(join, txs_sheet_find(join->subjects, stated[0]));
    }
    join->subject_rows = txs_join_look_up(join, ids, join->samples->name, keys, "subject");
    if (join->subject_rows == NULL) {
        g_clear_pointer(&join->subjects, txs_sheet_free);
        return;
    }
    g_autofree bool *found = g_new0(bool, join->subjects->num_rows);
    g_autoptr(GPtrArray) unlisted = g_ptr_array_new();
    g_autoptr(GPtrArray) unsampled = g_ptr_array_new();
    for (guint s = 0; s < ids->len; s++) {
        if (join->subject_rows[s] == TXS_NO_MATCH) {
            g_ptr_array_add(unlisted, ids->pdata[s]);
        } else {
            found[join->subject_rows[s]] = true;
        }
    }
    for (size_t row = 0; row < join->subjects->num_rows; row++) {
        if (!found[row]) {
            g_ptr_array_add(unsampled, (char *)txs_cell(keys, row));
        }
    }
    txs_note_names(join->notices, join->subjects->name, "subjects_unlisted", unlisted,
                   "Subjects that are not in the subjects table were kept, without its covariates");
    txs_note_names(join->notices, join->subjects->name, "subjects_without_samples", unsampled,
                   "Subjects that have no samples were dropped");
}
