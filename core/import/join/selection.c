/* The samples and subjects that the request keeps or leaves out. */
#include "core/import/join/stages.h"

/* Marks the pick if its row has none of the filter's values. */
static bool filter_out(txs_pick *pick, const txs_column *column, txs_row_filter filter)
{
    for (const char *const *value = filter.values; *value != NULL; value++) {
        if (txs_cell_is(column, pick->row, *value)) {
            return false;
        }
    }
    pick->absence = TXS_UNWANTED;
    pick->filter = column;
    return true;
}

static void apply_filter(txs_join *join, txs_row_filter filter)
{
    g_autofree char *field = g_strconcat("keep.", filter.column, NULL);
    const txs_column *column =
        txs_join_unify(join, txs_sheet_require(join->samples, filter.column, "keep", join->error));
    if (column == NULL) {
        return;
    }
    g_autofree size_t *rows = txs_join_sample_rows(join, column);
    for (const char *const *value = filter.values; *value != NULL; value++) {
        if (!txs_join_check_level(join, column, rows, join->picks->len, *value, field)) {
            return;
        }
    }
    for (guint i = 0; i < join->absent->len; i++) {
        filter_out(&g_array_index(join->absent, txs_pick, i), column, filter);
    }
    g_autofree bool *drop = g_new(bool, join->picks->len);
    for (size_t i = 0; i < join->picks->len; i++) {
        drop[i] = filter_out(txs_join_pick(join, i), column, filter);
    }
    g_autofree char *lead =
        g_strdup_printf("Samples with another %s than asked for were left out", column->name);
    txs_join_drop(join, drop, join->samples->name, "samples_not_kept", lead, TXS_SAMPLES_UNWANTED);
}

static void exclude(txs_join *join, txs_exclusion names, const char *code, const char *lead)
{
    size_t count = join->picks->len;
    g_autofree char **ids = g_new(char *, count);
    g_autofree char **subjects = g_new(char *, count);
    g_autofree size_t *own = g_new(size_t, count);
    for (size_t i = 0; i < count; i++) {
        const txs_pick *pick = txs_join_pick(join, i);
        ids[i] = (char *)pick->id;
        subjects[i] = (char *)(pick->host != NULL ? pick->host : "");
        own[i] = i;
    }
    /* The study has no samples yet, so the picks stand in for them. */
    const txs_study picked = {.num_samples = count,
                              .samples = ids,
                              .num_subjects = count,
                              .subjects = subjects,
                              .sample_subjects = own};
    g_autofree bool *drop = txs_excluded_samples(&picked, names, "exclude", join->error);
    for (size_t i = 0; i < count; i++) {
        txs_join_pick(join, i)->absence = drop[i] ? TXS_UNWANTED : TXS_PRESENT;
    }
    txs_join_drop(join, drop, join->samples->name, code, lead, TXS_SAMPLES_UNWANTED);
}

void txs_join_select_samples(txs_join *join)
{
    const txs_import_request *request = join->request;
    if (join->joined) {
        exclude(join, (txs_exclusion){.samples = request->exclude.samples}, "samples_excluded",
                "Samples were left out on request");
    }
    for (size_t i = 0; i < request->num_keep; i++) {
        apply_filter(join, request->keep[i]);
    }
}

void txs_join_exclude_subjects(txs_join *join)
{
    exclude(join, (txs_exclusion){.subjects = join->request->exclude.subjects}, "subjects_excluded",
            "The samples of subjects were left out on request");
}
