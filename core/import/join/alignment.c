/* The study's time axis: from each subject's event, or from the first date of the table. */
#include "core/import/join/clock.h"
#include "core/import/join/stages.h"

#include <math.h>

/* Rows that `keep` left out may be a subject's own, or those of another animal with its number. If
 * they would give most subjects their zero, that needs to be known. */
static bool check_anchors(txs_join *join, const txs_pick *const *anchors)
{
    const txs_column *filter = NULL;
    size_t filtered = 0;
    for (size_t s = 0; s < join->study->num_subjects; s++) {
        if (anchors[s] != NULL && anchors[s]->filter != NULL) {
            filter = anchors[s]->filter;
            filtered++;
        }
    }
    if (filter == NULL || 2 * filtered <= join->study->num_subjects ||
        filter == join->site_column || g_strcmp0(filter->name, join->request->align_column) == 0 ||
        txs_is_listed(filter, join->request->replicate_columns)) {
        return true;
    }
    txs_add_fault(join->error, (txs_place){"columns.subject", join->samples->name, 0, filter->name},
                  "ambiguous_column",
                  "For %zu subjects, the sample from which time counts has a %s that was not kept. "
                  "Is it from another subject with the same name, or from the same one?",
                  filtered, filter->name);
    const char *const names[] = {join->subject_name, NULL};
    const char *const *stated = join->request->subject_columns;
    txs_recommend(txs_last_fault(*join->error), "columns.subject",
                  txs_list_value_with(stated != NULL ? stated : names, filter->name));
    txs_recommend(txs_last_fault(*join->error), "columns.replicate",
                  txs_list_value_with(join->request->replicate_columns, filter->name));
    return false;
}

static bool zero_at_samples(txs_join *join, const txs_column *column, const char *level)
{
    g_autofree size_t *rows = column != NULL ? txs_join_sample_rows(join, column) : NULL;
    g_autofree const txs_pick **anchors = g_new0(const txs_pick *, join->study->num_subjects);
    for (size_t i = join->picks->len; i-- > 0;) {
        const txs_pick *pick = txs_join_pick(join, i);
        if (rows == NULL || txs_cell_is(column, rows[i], level)) {
            join->clock.zeros[pick->owner] = pick->time;
            anchors[pick->owner] = pick;
        }
    }
    return check_anchors(join, anchors);
}

static bool zero_at_events(txs_join *join, const txs_column *column)
{
    g_autofree size_t *rows =
        txs_join_subject_rows(join, column, "align.column",
                              "A subject has one event; to count from the first sample with some "
                              "label, say which label.");
    txs_time_cells cells = txs_join_open_times(join, column);
    for (size_t s = 0; rows != NULL && s < join->study->num_subjects; s++) {
        if (rows[s] == TXS_NO_MATCH) {
            continue;
        }
        double event = join->clock.dates ? txs_join_cell_date(join, &cells, rows[s])
                                         : txs_join_cell_moment(join, &cells, rows[s], true).value;
        if (isnan(event)) {
            return false;
        }
        join->clock.zeros[s] = event;
    }
    return rows != NULL;
}

static bool find_events(txs_join *join)
{
    const txs_import_request *request = join->request;
    if (request->align_column == NULL) {
        return request->align_level == NULL
                   ? zero_at_samples(join, NULL, NULL)
                   : txs_add_fault(join->error, TXS_FIELD("align.column"), "missing_field",
                                   "align.level needs align.column.");
    }
    const txs_column *column = txs_join_column(join, request->align_column, "align.column");
    if (column == NULL) {
        return false;
    }
    if (request->align_level == NULL) {
        return zero_at_events(join, column);
    }
    g_autofree size_t *rows = txs_join_sample_rows(join, column);
    return zero_at_samples(join, column, request->align_level) &&
           txs_join_check_level(join, column, rows, join->picks->len, request->align_level,
                                "align.level");
}

static bool align_to_events(txs_join *join)
{
    const txs_study *study = join->study;
    for (size_t s = 0; s < study->num_subjects; s++) {
        join->clock.zeros[s] = NAN;
    }
    if (!find_events(join)) {
        return false;
    }
    g_autoptr(GPtrArray) eventless = g_ptr_array_new();
    for (size_t s = 0; s < study->num_subjects; s++) {
        if (isnan(join->clock.zeros[s])) {
            g_ptr_array_add(eventless, study->subjects[s]);
        }
    }
    if (eventless->len > 0) {
        g_autofree char *examples = txs_name_examples(eventless);
        return txs_add_fault(join->error, TXS_FIELD("align.column"), "no_event",
                             "Some subjects have no event in the column %s: %s. Give each a time "
                             "to count from, or leave it out.",
                             join->request->align_column, examples);
    }
    txs_note(join->notices, "times_aligned",
             "Times count from each subject's own event. So do the times of interventions, "
             "but for those recorded per subject, which were shifted with its samples.");
    return true;
}

/* Whether some subject began later, on a calendar of its own. One that only missed the first visit
 * has the dates of the others. */
static bool starts_differ(const txs_join *join)
{
    g_autoptr(GHashTable) usual = g_hash_table_new(g_double_hash, g_double_equal);
    size_t count = join->picks->len;
    for (int late = 0; late <= 1; late++) {
        for (size_t i = 0, end = 0; i < count; i = end) {
            txs_pick *first = txs_join_pick(join, i);
            while (end < count && txs_join_pick(join, end)->owner == first->owner) {
                end++;
            }
            bool followed = txs_join_pick(join, end - 1)->time > first->time;
            for (txs_pick *pick = first; pick < first + (end - i); pick++) {
                if (!late && first->time == join->clock.first_date) {
                    g_hash_table_add(usual, &pick->time);
                } else if (late && followed && !g_hash_table_contains(usual, &pick->time)) {
                    return true;
                }
            }
        }
    }
    return false;
}

static void count_from_first_day(txs_join *join)
{
    double first = join->clock.first_date;
    join->clock.staggered = !join->request->calendar && starts_differ(join);
    for (size_t s = 0; s < join->study->num_subjects; s++) {
        join->clock.zeros[s] = first;
    }
    g_autofree char *day = txs_format_day(first);
    txs_diagnostic *note = txs_note_file(
        join->notices, join->samples->name, "dates_counted",
        "Dates were counted in %ss from the first in the samples table, %s. If subjects "
        "began on different dates, count from each one's own start.",
        join->study->time_unit != NULL ? join->study->time_unit : "day", day);
    txs_recommend(note, "align", g_variant_new("a{sv}", NULL));
}

void txs_join_align_times(txs_join *join)
{
    txs_study *study = join->study;
    join->clock.zeros = g_new0(double, study->num_subjects);
    if (join->clock.known && join->request->align) {
        join->clock.known = align_to_events(join);
    } else if (join->clock.known && join->clock.dates) {
        count_from_first_day(join);
    }
    for (size_t i = 0; join->clock.known && i < study->num_samples; i++) {
        txs_instant time = {txs_join_pick(join, i)->time, false};
        study->sample_times[i] = txs_join_time(join, time, study->sample_subjects[i]);
        if (!isfinite(study->sample_times[i])) {
            join->clock.known =
                txs_cell_fault(join->error, join->time_column, txs_join_pick(join, i)->row, NULL,
                               "out_of_range", "the time is too far from the subject's event.");
        }
    }
}
