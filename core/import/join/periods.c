#include "core/import/join/periods.h"

#include "core/import/join/stages.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    MAX_MARKER_COLUMNS = 200,
    MAX_PERIODS = 8,
};

const txs_column *txs_join_find_period(txs_join *join, const char *field)
{
    const char *stated = join->request->period_column;
    if (stated != NULL) {
        return field != NULL
                   ? txs_sheet_require(join->samples, stated, "columns.period", join->error)
                   : txs_sheet_find(join->samples, stated);
    }
    g_autoptr(GPtrArray) named = txs_sheet_select(join->samples, txs_names_period);
    if (named->len != 1 && field != NULL) {
        txs_sheet_ask(join->samples, named, "columns.period", "period", join->error);
    }
    return named->len == 1 ? named->pdata[0] : NULL;
}

void txs_join_add_period_starts(txs_join *join)
{
    const txs_column *column = join->period_column;
    if (column == NULL) {
        return;
    }
    if (join->clock.dates) {
        join->clock.known = txs_add_fault(
            join->error, TXS_FIELD("period_starts"), "invalid_value",
            "The times are dates, which do not start again. Give the periods no starts.");
    }
    for (size_t i = 0; i < join->picks->len && join->clock.known; i++) {
        txs_pick *pick = txs_join_pick(join, i);
        const char *period = txs_cell(column, pick->row);
        const double *start = g_hash_table_lookup(join->request->period_starts, period);
        if (start == NULL) {
            join->clock.known = txs_cell_fault(
                join->error, column, pick->row, "period_starts", "unknown_level",
                "The period \"%s\" has no start. Say when it began.", txs_excerpt_of(period).text);
            g_autoptr(GPtrArray) periods = txs_column_levels(column, NULL, 0);
            txs_offer_names(*join->error, periods);
            return;
        }
        pick->period_start = *start;
        pick->time += *start;
    }
    for (guint i = 0; i < join->absent->len; i++) {
        txs_pick *pick = &g_array_index(join->absent, txs_pick, i);
        const double *start =
            g_hash_table_lookup(join->request->period_starts, txs_cell(column, pick->row));
        pick->period_start = start != NULL ? *start : NAN;
        pick->time += pick->period_start;
    }
}

/* Samples of one subject and period in a row, with the same reading, which is not zero. */
typedef struct {
    size_t first;
    size_t end;
    bool opens_subject;
} run;

static GArray *find_runs(txs_join *join, const double *readings)
{
    const size_t *subjects = join->study->sample_subjects;
    const txs_column *period = txs_join_find_period(join, NULL);
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(run));
    for (size_t i = 0; i < join->study->num_samples; i++) {
        if (readings[i] == 0 || isnan(readings[i])) {
            continue;
        }
        bool opens = i == 0 || subjects[i] != subjects[i - 1];
        if (opens || readings[i] != readings[i - 1] ||
            (period != NULL && !txs_cells_agree(period, txs_join_pick(join, i)->row, period,
                                                txs_join_pick(join, i - 1)->row))) {
            g_array_append_vals(runs, &(run){i, i, opens}, 1);
        }
        g_array_index(runs, run, runs->len - 1).end = i + 1;
    }
    return runs;
}

/* Where a run's baseline ends: after the rows that `marker` calls so or, without one, after its
 * first time. A run that would be all baseline has none. */
static size_t baseline_end(const txs_join *join, run item, const txs_column *marker)
{
    size_t i = item.first;
    while (i < item.end &&
           (marker != NULL
                ? txs_means_baseline(txs_cell(marker, txs_join_pick(join, i)->row))
                : txs_join_pick(join, i)->time == txs_join_pick(join, item.first)->time)) {
        i++;
    }
    return i < item.end ? i : item.first;
}

static size_t count_baselines(const txs_join *join, const GArray *runs, const txs_column *marker)
{
    size_t count = 0;
    for (guint r = 0; r < runs->len; r++) {
        run item = g_array_index(runs, run, r);
        count += baseline_end(join, item, marker) > item.first;
    }
    return count;
}

/* The column that calls the start of the most runs a baseline, and their number. */
static const txs_column *find_marker(const txs_join *join, const GArray *runs,
                                     const txs_column *treatment, size_t *most)
{
    const txs_column *marker = NULL;
    for (size_t c = 0; c < MIN(join->samples->num_columns, MAX_MARKER_COLUMNS); c++) {
        const txs_column *column = &join->samples->columns[c];
        size_t count = column != treatment ? count_baselines(join, runs, column) : 0;
        if (count > *most) {
            marker = column;
            *most = count;
        }
    }
    return marker;
}

void txs_join_clear_baselines(txs_join *join, const txs_column *column, double *readings,
                              txs_first_sample stated, const char *field)
{
    g_autoptr(GArray) runs = find_runs(join, readings);
    size_t long_runs = count_baselines(join, runs, NULL);
    if (stated == TXS_FIRST_TREATED || !join->clock.known || long_runs == 0 ||
        (stated == TXS_FIRST_UNSTATED && 4 * long_runs < 3 * runs->len)) {
        return;
    }
    size_t marked = 0;
    const txs_column *marker = find_marker(join, runs, column, &marked);
    size_t opening = 0;
    for (guint r = 0; r < runs->len; r++) {
        opening += g_array_index(runs, run, r).opens_subject;
    }
    /* A baseline under treatment could also open a study of withdrawal; a second one could not. */
    bool evident = 10 * marked >= 9 * long_runs && 10 * opening < 9 * runs->len;
    size_t subjects = join->study->num_subjects;
    bool crosses_over = 5 * opening >= runs->len && 5 * opening <= 4 * runs->len && subjects >= 4 &&
                        10 * runs->len >= 8 * subjects && runs->len <= subjects;
    if (stated == TXS_FIRST_UNSTATED && !evident) {
        if (crosses_over || 2 * marked >= runs->len) {
            txs_add_fault(join->error, (txs_place){field, column->sheet->name, 0, column->name},
                          "baseline_or_treated",
                          "The column %s calls %zu subjects treated at their very first sample, as "
                          "when a period's treatment is also written on its baseline row. Was each "
                          "period's first sample taken before its treatment began?",
                          column->name, opening);
            txs_error_offer(*join->error, (const char *const[]){"baseline", "treated", NULL});
        }
        return;
    }
    g_autoptr(GPtrArray) cleared = g_ptr_array_new();
    for (guint r = 0; r < runs->len; r++) {
        run item = g_array_index(runs, run, r);
        size_t end = marker != NULL ? baseline_end(join, item, marker) : item.first;
        if (end == item.first && (stated == TXS_FIRST_BASELINE || marker == NULL)) {
            end = MAX(baseline_end(join, item, NULL), item.first + 1);
        } else if (item.end == item.first + 1 && marker != NULL &&
                   txs_means_baseline(txs_cell(marker, txs_join_pick(join, item.first)->row))) {
            end = item.end; /* the subject left after this baseline */
        }
        for (size_t i = item.first; i < end; i++) {
            readings[i] = 0;
            if (txs_join_pick(join, i)->absence == TXS_PRESENT) {
                g_ptr_array_add(cleared, join->study->samples[i]);
            }
        }
    }
    g_autofree char *lead = g_strdup_printf(
        "Baselines count as untreated, though the column %s names their period's treatment",
        column->name);
    txs_note_names(join->notices, column->sheet->name, "baselines_untreated", cleared, lead);
}

/* The treatments that a label such as AB, fibre-placebo or "fibre then placebo" spells out. */
static char **spell_sequence(const char *label)
{
    if (strlen(label) <= MAX_PERIODS &&
        label[strspn(label, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '\0') {
        char **letters = g_new0(char *, strlen(label) + 1);
        for (size_t k = 0; label[k] != '\0'; k++) {
            letters[k] = g_strndup(label + k, 1);
        }
        return letters;
    }
    const char *dividers = strpbrk(label, "-/>,; ") != NULL || strstr(label, "_then_") != NULL
                               ? "[ _]then[ _]| *(?:->|[-/>,;\u2192]) *"
                               : "[_\u2192]";
    return g_regex_split_simple(dividers, txs_excerpt_of(label).text, 0, 0);
}

/* The number in a label such as 2, P2 or "Period 2"; else 0. */
static size_t period_number(const char *label)
{
    const char *digits = label + strcspn(label, "0123456789");
    g_autofree char *word = g_strndup(label, (size_t)(digits - label));
    bool plain = *word == '\0' || txs_name_is(word, "p") || txs_names_period(word);
    return plain && digits[strspn(digits, "0123456789")] == '\0'
               ? MIN(g_ascii_strtoull(digits, NULL, 10), MAX_PERIODS + 1)
               : 0;
}

txs_column txs_join_unfold_sequences(txs_join *join, const txs_column *column,
                                     GHashTable *sequences, const char *field)
{
    const txs_column *periods = txs_join_find_period(join, field);
    txs_column treatments = {
        .sheet = join->samples, .name = column->name, .named = true, .mark = TXS_MARK_PLAIN};
    g_autofree size_t *rows = txs_join_sample_rows(join, column);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (size_t row = 0; row < join->samples->num_rows; row++) {
        g_ptr_array_add(cells, "");
    }
    for (size_t i = 0; periods != NULL && i < join->picks->len; i++) {
        size_t row = txs_join_pick(join, i)->row;
        const char *label = rows[i] != TXS_NO_MATCH ? txs_cell(column, rows[i]) : "";
        char **stated = g_hash_table_lookup(sequences, label);
        g_auto(GStrv) spelt = stated == NULL ? spell_sequence(label) : NULL;
        char **list = stated != NULL ? stated : spelt;
        const char *period = txs_cell(periods, row);
        size_t number = period_number(period);
        bool resting = number == 0 && (txs_is_missing(period) || txs_means_rest(period) ||
                                       strcmp(period, "0") == 0);
        bool unknown = g_strv_length(list) < MAX(number, 2);
        if ((unknown || (number == 0 && !resting)) &&
            txs_join_pick(join, i)->absence != TXS_PRESENT) {
            continue;
        }
        if (unknown) {
            g_autoptr(GPtrArray) labels = txs_column_levels(column, rows, join->picks->len);
            txs_add_fault(join->error, (txs_place){field, column->sheet->name, 0, column->name},
                          "unknown_sequence",
                          "The sequence \"%s\" of the subject %s does not tell each period's "
                          "treatment. List the treatments of each sequence in their order.",
                          txs_excerpt_of(label).text, txs_join_pick(join, i)->subject);
            txs_offer_names(*join->error, labels);
            return treatments;
        }
        if (number == 0 && !resting) {
            txs_cell_fault(
                join->error, periods, row, NULL, "unknown_level",
                "\"%s\" is neither a period's number, from 1, nor a word such as washout.",
                txs_excerpt_of(period).text);
            return treatments;
        }
        cells->pdata[row] =
            (char *)(resting ? "none" : txs_keep_text(join->store, list[number - 1]));
    }
    treatments.cells = periods != NULL ? g_steal_pointer(&cells) : NULL;
    return treatments;
}
