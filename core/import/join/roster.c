/* Times and exposures are fixed from all the rows that the samples table has for a subject, so that
 * a baseline that was left out, or never sequenced, moves no other sample. Only then are the absent
 * samples taken out. This also puts the samples in their final order. */
#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

static int compare_picks(const void *left, const void *right)
{
    const txs_pick *first = left;
    const txs_pick *second = right;
    int order = txs_compare_names(first->subject, second->subject);
    if (order == 0) {
        order = (first->time > second->time) - (first->time < second->time);
    }
    order = order != 0 ? order : (first->filter != NULL) - (second->filter != NULL);
    return order != 0 ? order : txs_compare_names(first->id, second->id);
}

static void add_absent_samples(txs_join *join)
{
    g_autoptr(GHashTable) subjects = txs_name_table_new();
    for (size_t i = 0; i < join->picks->len; i++) {
        g_hash_table_add(subjects, (char *)txs_join_pick(join, i)->subject);
    }
    for (guint i = 0; i < join->absent->len; i++) {
        const txs_pick *pick = &g_array_index(join->absent, txs_pick, i);
        g_array_append_vals(join->picks, pick,
                            pick->subject != NULL && !isnan(pick->time) &&
                                g_hash_table_contains(subjects, pick->subject));
    }
    g_array_set_size(join->absent, 0);
}

/* Rows that `keep` left out add nothing at a time at which the subject has another. They are those
 * of another site, or of another experiment's mouse with the same number. Returns the column that
 * left out most of them, or NULL. */
static const txs_column *drop_parallel_rows(txs_join *join)
{
    const txs_column *leader = NULL;
    size_t lead = 0;
    guint kept = 0;
    for (guint i = 0; i < join->picks->len; i++) {
        const txs_pick *pick = txs_join_pick(join, i);
        const txs_pick *before = kept > 0 ? txs_join_pick(join, kept - 1) : NULL;
        if (pick->filter != NULL && before != NULL && before->time == pick->time &&
            strcmp(before->subject, pick->subject) == 0) {
            leader = lead == 0 ? pick->filter : leader;
            lead = leader == pick->filter ? lead + 1 : lead - 1;
        } else {
            *txs_join_pick(join, kept++) = *pick;
        }
    }
    g_array_set_size(join->picks, kept);
    return 10 * lead > kept ? leader : NULL;
}

/* The stated column of sites, or else one by which `keep` chose among a subject's series. */
static void record_site(txs_join *join, const txs_column *parallel)
{
    const txs_import_request *request = join->request;
    const txs_column *site = join->site_column;
    for (size_t k = 0; site == NULL && k < request->num_keep; k++) {
        const txs_column *column = txs_sheet_find(join->samples, request->keep[k].column);
        bool told = column != NULL && request->keep[k].values[1] == NULL &&
                    (txs_names_body_site(column->name) ||
                     (column == parallel && !txs_names_setting(column->name) &&
                      !txs_names_period(column->name)));
        site = told ? column : NULL;
    }
    if (site != NULL) {
        g_autofree size_t *rows = txs_join_present_rows(join, site);
        g_autoptr(GPtrArray) levels = txs_column_levels(site, rows, join->picks->len);
        join->study->site_column = g_strdup(site->name);
        join->study->site = levels->len == 1 ? g_strdup(levels->pdata[0]) : NULL;
    }
}

static void list_subjects(txs_join *join)
{
    txs_study *study = join->study;
    size_t count = join->picks->len;
    study->subjects = g_new0(char *, count + 1);
    txs_hosts *hosts = &join->hosts;
    hosts->first = g_new(size_t, count);
    hosts->next = g_new(size_t, count);
    g_autoptr(GHashTable) known = txs_name_table_new();
    for (size_t i = 0; i < count; i++) {
        txs_pick *pick = txs_join_pick(join, i);
        if (i == 0 || strcmp(pick->subject, pick[-1].subject) != 0) {
            size_t s = study->num_subjects++;
            study->subjects[s] = g_strdup(pick->subject);
            size_t *first = g_hash_table_lookup(known, pick->host);
            hosts->next[s] = first != NULL ? *first : TXS_NO_MATCH;
            if (first == NULL) {
                first = &hosts->first[hosts->ids->len];
                g_hash_table_insert(known, (char *)pick->host, first);
                g_ptr_array_add(hosts->ids, (char *)pick->host);
            }
            *first = s;
        }
        pick->owner = study->num_subjects - 1;
        g_array_append_vals(join->absent, pick, pick->absence != TXS_PRESENT);
    }
}

bool txs_join_open_roster(txs_join *join)
{
    if (join->picks->len == 0) {
        return false;
    }
    add_absent_samples(join);
    g_array_sort(join->picks, compare_picks);
    record_site(join, drop_parallel_rows(join));
    list_subjects(join);
    txs_study *study = join->study;
    size_t count = study->num_samples = join->picks->len;
    study->samples = g_new0(char *, count + 1);
    study->sample_subjects = g_new(size_t, count);
    study->sample_times = g_new0(double, count);
    for (size_t i = 0; i < count; i++) {
        study->samples[i] = g_strdup(txs_join_pick(join, i)->id);
        study->sample_subjects[i] = txs_join_pick(join, i)->owner;
    }
    return true;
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

void txs_join_close_roster(txs_join *join)
{
    txs_study *study = join->study;
    study->interventions = g_array_steal(join->interventions, &study->num_interventions);
    if (txs_join_is_given(join, TXS_INPUT_LOADS) || join->request->load_columns != NULL) {
        study->loads = g_new(double, study->num_samples);
    }
    size_t kept = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        txs_pick pick = *txs_join_pick(join, i);
        g_autofree char *name = g_steal_pointer(&study->samples[i]);
        if (pick.absence != TXS_PRESENT) {
            continue;
        }
        *txs_join_pick(join, kept) = pick;
        study->samples[kept] = g_steal_pointer(&name);
        study->sample_subjects[kept] = pick.owner;
        study->sample_times[kept] = study->sample_times[i];
        if (study->loads != NULL) {
            study->loads[kept] = pick.load;
        }
        for (size_t d = 0; d < study->num_interventions; d++) {
            double *readings = study->interventions[d].readings;
            if (readings != NULL) {
                readings[kept] = readings[i];
            }
        }
        kept++;
    }
    study->num_samples = kept;
    g_array_set_size(join->picks, (guint)kept);
    note_subjects(join);
}
