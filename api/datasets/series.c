/* Observed series: each subject's samples, with the chosen taxa as uploaded and as prepared. */
#include "api/datasets/datasets.h"
#include "api/datasets/groups.h"
#include "core/import/text/names.h"
#include "core/study/grid.h"
#include "core/study/taxon_groups.h"
#include "core/study/transform.h"

#include <math.h>
#include <string.h>

enum {
    MAX_VALUES = 2000000,
    MAX_COURSES = 200000,
    /* Subjects are prepared a batch at a time, since a panel is dense. */
    BATCH_VALUES = 1000000,
    /* In the reply's tree. */
    BYTES_PER_VALUE = 200,
    BYTES_PER_SAMPLE = 1300,
    BYTES_PER_COURSE = 1200,
    BYTES_PER_SUBJECT = 4000,
};

typedef struct {
    txs_view view;
    txs_timeline *timeline;
    bool *subjects;   /* [subject] to show, or NULL for all */
    size_t num_taxa;  /* chosen */
    size_t *chosen;   /* their places in the recipe */
    uint32_t *places; /* [taxon of the study]: its place in the recipe, if it has one */
    json_t **series;  /* [subject], borrowed from `list`; NULL if not shown */
    json_t *list;
    double *sums; /* [taxon of the recipe] over the visits */
    size_t num_visits;
} observation;

static void observation_clear(observation *work)
{
    txs_view_clear(&work->view);
    g_clear_pointer(&work->timeline, txs_timeline_free);
    g_free(work->subjects);
    g_free(work->chosen);
    g_free(work->places);
    g_free(work->series);
    json_decref(work->list);
    g_free(work->sums);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(observation, observation_clear)

static bool choose_taxa(observation *work, const json_t *names, GError **error)
{
    const txs_study *study = work->view.study;
    const txs_recipe *recipe = work->view.recipe;
    g_auto(txs_taxon_groups) groups = {0};
    if (!txs_taxon_groups_init(&groups, study, recipe->rank, error)) {
        return false;
    }
    g_autoptr(GHashTable) kept = txs_name_table_new();
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        g_hash_table_insert(kept, recipe->taxa[j], &recipe->taxa[j]);
    }
    work->places = txs_recipe_columns(recipe, study, error);
    work->num_taxa = json_array_size(names);
    work->chosen = g_new0(size_t, work->num_taxa + 1);
    for (size_t k = 0; k < work->num_taxa; k++) {
        const char *name = json_string_value(json_array_get(names, k));
        char **entry = g_hash_table_lookup(kept, name);
        g_autofree char *field = g_strdup_printf("taxa[%zu]", k);
        if (entry != NULL) {
            work->chosen[k] = (size_t)(entry - recipe->taxa);
        } else if (g_strv_contains((const char *const *)groups.ids, name)) {
            txs_add_fault(error, TXS_FIELD(field), "taxon_filtered",
                          "%s is left out of the analysis, so it has no prepared values.", name);
        } else {
            txs_refuse_name(field, "taxon", name, recipe->taxa, error);
        }
    }
    return *error == NULL;
}

static json_t *covariates_of(const txs_study *study, size_t subject)
{
    json_t *values = json_object();
    for (size_t k = 0; k < study->num_covariates; k++) {
        const txs_covariate *item = &study->covariates[k];
        double value = item->values[subject];
        json_object_set_new(values, item->name,
                            item->levels != NULL && !isnan(value)
                                ? json_string(item->levels[(size_t)value])
                                : txs_json_number(value));
    }
    return values;
}

/* `sums` is scratch, by taxon of the recipe. */
static json_t *raw_values(const observation *work, size_t sample, double *sums)
{
    const txs_abundance *table = &work->view.study->abundance;
    for (size_t k = 0; k < work->num_taxa; k++) {
        sums[work->chosen[k]] = 0;
    }
    for (size_t i = table->starts[sample]; work->num_taxa > 0 && i < table->starts[sample + 1];
         i++) {
        for (uint32_t c = work->places[table->taxa[i]]; c < TXS_EXCLUDED;
             c = txs_clade_above(work->view.recipe->parents, c)) {
            sums[c] += table->values[i];
        }
    }
    json_t *values = json_array();
    for (size_t k = 0; k < work->num_taxa; k++) {
        json_array_append_new(values, txs_json_number(sums[work->chosen[k]]));
    }
    return values;
}

static json_t *shares_of(const observation *work, size_t sample, const json_t *raw)
{
    const txs_study *study = work->view.study;
    double total = study->scale != TXS_SCALE_TRANSFORMED && work->num_taxa > 0
                       ? txs_included_depth(study, work->places, sample)
                       : NAN;
    json_t *shares = json_array();
    for (size_t k = 0; k < work->num_taxa; k++) {
        json_array_append_new(shares,
                              txs_json_number(json_number_value(json_array_get(raw, k)) / total));
    }
    return shares;
}

static json_t *describe_subject(const observation *work, size_t subject, double *scratch)
{
    const txs_study *study = work->view.study;
    size_t first = 0;
    size_t end = 0;
    txs_timeline_samples(work->timeline, subject, &first, &end);
    json_t *totals = json_array();
    json_t *exposures = json_array();
    json_t *raw = json_array();
    json_t *shares = json_array();
    for (size_t i = first; i < end; i++) {
        json_t *exposure = json_array();
        for (size_t d = 0; d < study->num_interventions; d++) {
            const double *readings = study->interventions[d].readings;
            json_array_append_new(exposure,
                                  txs_json_number(readings != NULL
                                                      ? readings[i]
                                                      : txs_timeline_value(work->timeline, d, i)));
        }
        json_array_append_new(exposures, exposure);
        json_array_append_new(totals, txs_json_number(txs_sample_depth(study, i)));
        json_array_append_new(raw, raw_values(work, i, scratch));
        json_array_append_new(shares, shares_of(work, i, json_array_get(raw, i - first)));
    }
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:[], s:{s:[], s:[]}}", "subject",
                     study->subjects[subject], "covariates", covariates_of(study, subject),
                     "samples", txs_json_texts(study->samples + first, end - first), "times",
                     txs_json_numbers(study->sample_times + first, end - first), "totals", totals,
                     "interventions", exposures, "raw", raw, "shares", shares, "courses",
                     "prepared", "times", "values");
}

static size_t count_courses(const observation *work, const txs_intervention *item)
{
    size_t count = 0;
    for (size_t c = 0; c < item->num_courses; c++) {
        count += work->subjects == NULL || work->subjects[item->courses[c].subject];
    }
    return count;
}

static double reply_bytes(const observation *work, size_t samples)
{
    const txs_study *study = work->view.study;
    size_t bytes = samples * (BYTES_PER_SAMPLE +
                              BYTES_PER_VALUE * (work->num_taxa + study->num_interventions)) +
                   study->num_subjects * BYTES_PER_SUBJECT;
    for (size_t d = 0; d < study->num_interventions; d++) {
        bytes += (BYTES_PER_COURSE + strlen(study->interventions[d].name)) *
                 (count_courses(work, &study->interventions[d]) + study->num_subjects);
    }
    for (size_t k = 0; k < study->num_covariates; k++) {
        bytes +=
            study->num_subjects * (2 * (size_t)BYTES_PER_VALUE + strlen(study->covariates[k].name));
    }
    return (double)bytes;
}

static bool list_subjects(observation *work, txs_control control, GError **error)
{
    const txs_study *study = work->view.study;
    size_t samples = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        samples += work->subjects == NULL || work->subjects[study->sample_subjects[i]];
    }
    if (samples * work->num_taxa > MAX_VALUES) {
        return txs_fail(error, TXS_ERROR_LIMIT,
                        "%zu samples of %zu taxa are more than the limit of %d values. Ask for "
                        "fewer taxa or subjects.",
                        samples, work->num_taxa, MAX_VALUES);
    }
    size_t courses = 0;
    for (size_t d = 0; d < study->num_interventions; d++) {
        courses += count_courses(work, &study->interventions[d]);
    }
    if (courses > MAX_COURSES) {
        return txs_fail(error, TXS_ERROR_LIMIT,
                        "%zu courses are more than the limit of %d. Ask for fewer subjects, or "
                        "write a run of frequent doses as one course.",
                        courses, MAX_COURSES);
    }
    /* A batch ends with a whole subject, who may have most of the samples. */
    size_t most_samples = 0;
    work->timeline = txs_timeline_new(study);
    for (size_t s = 0, first = 0, end = 0; s < study->num_subjects; s++) {
        txs_timeline_samples(work->timeline, s, &first, &end);
        most_samples = MAX(most_samples, end - first);
    }
    size_t taxa = work->view.recipe->num_taxa;
    size_t batch = MIN(BATCH_VALUES + most_samples * taxa, samples * taxa);
    if (!txs_control_reserve(control,
                             reply_bytes(work, samples) + (double)(sizeof(double) * batch) +
                                 txs_grid_bytes(study, work->view.options.step),
                             error)) {
        return false;
    }
    g_autofree double *scratch = g_new0(double, work->view.recipe->num_taxa);
    work->series = g_new0(json_t *, study->num_subjects);
    work->list = json_array();
    for (size_t s = 0; s < study->num_subjects; s++) {
        if (!txs_control_check(control, error)) {
            return false;
        }
        if (work->subjects == NULL || work->subjects[s]) {
            work->series[s] = describe_subject(work, s, scratch);
            json_array_append_new(work->list, work->series[s]);
        }
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_intervention *item = &study->interventions[d];
        for (const txs_course *course = item->courses;
             course != NULL && course < item->courses + item->num_courses; course++) {
            if (work->series[course->subject] == NULL) {
                continue;
            }
            json_array_append_new(json_object_get(work->series[course->subject], "courses"),
                                  json_pack("{s:s, s:f, s:o, s:f}", "name", item->name, "start",
                                            course->start, "end", txs_json_number(course->end),
                                            "dose", course->dose));
        }
    }
    return true;
}

static void add_visits(observation *work, const txs_panel *panel, const txs_series *series)
{
    json_t *prepared = json_object_get(work->series[series->subject], "prepared");
    for (size_t visit = 0; visit < series->num_visits; visit++) {
        const double *row = series->abundance + visit * panel->num_taxa;
        json_t *values = json_array();
        for (size_t k = 0; k < work->num_taxa; k++) {
            json_array_append_new(values, txs_json_number(row[work->chosen[k]]));
        }
        json_array_append_new(json_object_get(prepared, "values"), values);
        json_array_append_new(json_object_get(prepared, "times"),
                              txs_json_number(txs_view_time(panel, series, visit)));
        for (size_t j = 0; j < panel->num_taxa; j++) {
            work->sums[j] += row[j];
        }
    }
    work->num_visits += series->num_visits;
}

static bool add_prepared(observation *work, txs_control control, GError **error)
{
    const txs_view *view = &work->view;
    const txs_study *study = view->study;
    work->sums = g_new0(double, view->recipe->num_taxa);
    for (size_t next = 0; next < study->num_subjects;) {
        g_autofree bool *batch = g_new0(bool, study->num_subjects);
        size_t samples = 0;
        for (; next < study->num_subjects && samples * view->recipe->num_taxa < BATCH_VALUES;
             next++) {
            batch[next] = work->series[next] != NULL;
            samples += json_array_size(json_object_get(work->series[next], "samples"));
        }
        txs_control part = txs_control_part(control, (double)samples / (double)study->num_samples);
        g_autoptr(txs_panel) panel =
            txs_recipe_apply(view->recipe, study, (txs_window){batch, NULL, view->options.step > 0},
                             part, view->notices, error);
        if (panel == NULL) {
            return false;
        }
        for (size_t i = 0; i < panel->num_series; i++) {
            add_visits(work, panel, &panel->series[i]);
        }
    }
    return true;
}

/* The share of the samples shown that hold each of the recipe's taxa. */
static double *find_prevalences(const observation *work)
{
    const txs_study *study = work->view.study;
    size_t num_taxa = work->view.recipe->num_taxa;
    double *shares = g_new0(double, num_taxa);
    g_autofree size_t *last_seen = g_new0(size_t, num_taxa);
    size_t samples = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        if (work->series[study->sample_subjects[i]] == NULL) {
            continue;
        }
        samples++;
        for (size_t e = study->abundance.starts[i]; e < study->abundance.starts[i + 1]; e++) {
            for (uint32_t place = work->places[study->abundance.taxa[e]];
                 place < TXS_EXCLUDED && last_seen[place] != samples;
                 place = txs_clade_above(work->view.recipe->parents, place)) {
                last_seen[place] = samples;
                shares[place]++;
            }
        }
    }
    for (size_t j = 0; j < num_taxa; j++) {
        shares[j] /= (double)MAX(samples, 1);
    }
    return shares;
}

static bool holds_text(const char *name, const char *folded_text)
{
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return strstr(folded, folded_text) != NULL;
}

static int compare_sums(const void *left, const void *right, void *data)
{
    const double *sums = data;
    double first = sums[*(const size_t *)left];
    double second = sums[*(const size_t *)right];
    return (first < second) - (first > second);
}

static void add_matches(const observation *work, const char *search, size_t limit, json_t *reply)
{
    const txs_recipe *recipe = work->view.recipe;
    g_autofree char *folded = g_utf8_casefold(search, -1);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t j = 0; j < recipe->num_taxa; j++) {
        if (holds_text(recipe->taxa[j], folded) || holds_text(recipe->labels[j], folded)) {
            g_array_append_val(found, j);
        }
    }
    g_array_sort_with_data(found, compare_sums, work->sums);
    g_autofree double *prevalences = find_prevalences(work);
    json_t *matches = json_array();
    for (size_t k = 0; k < MIN(found->len, limit); k++) {
        size_t j = g_array_index(found, size_t, k);
        json_array_append_new(matches,
                              json_pack("{s:s, s:s, s:f, s:f}", "id", recipe->taxa[j], "label",
                                        recipe->labels[j], "prevalence", prevalences[j], "mean",
                                        work->sums[j] / (double)MAX(work->num_visits, 1)));
    }
    json_object_set_new(reply, "num_matches", txs_json_size(found->len));
    json_object_set_new(reply, "matches", matches);
}

static bool write_json(txs_writer *out, const observation *work, const json_t *request,
                       GError **error)
{
    const txs_recipe *recipe = work->view.recipe;
    g_autoptr(json_t) reply = txs_view_reply(&work->view);
    json_t *labels = json_array();
    for (size_t k = 0; k < work->num_taxa; k++) {
        json_array_append_new(labels, json_string(recipe->labels[work->chosen[k]]));
    }
    json_object_update_new(
        reply, json_pack("{s:s, s:O, s:o, s:o, s:O}", "raw_scale",
                         txs_scale_names[work->view.study->scale], "taxa",
                         json_object_get(request, "taxa"), "labels", labels, "interventions",
                         txs_json_texts(recipe->interventions, recipe->num_interventions), "series",
                         work->list));
    const char *search = txs_json_get_text(request, "search");
    if (search != NULL) {
        add_matches(work, search, txs_json_get_size(request, "limit"), reply);
    }
    if (!txs_series_add_groups(reply, work->series, &work->view, request, error)) {
        return false;
    }
    txs_write_json(out, reply);
    return true;
}

static void write_cell(txs_writer *out, const json_t *list, size_t index)
{
    txs_write_cell(out, json_array_get(list, index));
}

/* The rows of one sample or visit: one per taxon, or a single one if no taxon was chosen. */
static void write_rows(txs_writer *out, const observation *work, const json_t *series,
                       bool prepared, size_t index)
{
    const txs_recipe *recipe = work->view.recipe;
    const json_t *visits = json_object_get(series, "prepared");
    const json_t *sample = prepared ? NULL : series;
    const json_t *values = json_object_get(prepared ? visits : series, prepared ? "values" : "raw");
    for (size_t k = 0; k < MAX(work->num_taxa, !prepared) && txs_writer_ok(out); k++) {
        txs_write_text_cell(out, txs_json_get_text(series, "subject"));
        write_cell(out, json_object_get(sample, "samples"), index);
        write_cell(out, json_object_get(prepared ? visits : series, "times"), index);
        write_cell(out, json_object_get(sample, "totals"), index);
        for (size_t d = 0; d < recipe->num_interventions; d++) {
            write_cell(out, json_array_get(json_object_get(sample, "interventions"), index), d);
        }
        if (work->num_taxa > 0) {
            txs_write_text_cell(out, recipe->taxa[work->chosen[k]]);
            txs_write_text_cell(out, recipe->labels[work->chosen[k]]);
            txs_write_text_cell(out, prepared ? "prepared" : "raw");
            write_cell(out, json_array_get(values, index), k);
        }
        txs_write_row_end(out);
    }
}

static void write_tsv(txs_writer *out, const observation *work)
{
    const txs_recipe *recipe = work->view.recipe;
    txs_write_text_cells(out, (const char *const[]){"subject", "sample", "time", "total", NULL});
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        txs_write_text_cell(out, recipe->interventions[d]);
    }
    if (work->num_taxa > 0) {
        txs_write_text_cells(out, (const char *const[]){"taxon", "label", "kind", "value", NULL});
    }
    txs_write_row_end(out);
    for (size_t s = 0; s < json_array_size(work->list); s++) {
        const json_t *series = json_array_get(work->list, s);
        const json_t *visits = json_object_get(json_object_get(series, "prepared"), "times");
        for (size_t i = 0; i < json_array_size(json_object_get(series, "times")); i++) {
            write_rows(out, work, series, false, i);
        }
        for (size_t i = 0; i < json_array_size(visits); i++) {
            write_rows(out, work, series, true, i);
        }
    }
}

bool txs_dataset_series(const txs_study *study, json_t *request, txs_writer *writer, GError **error)
{
    txs_control half = txs_control_part(writer->control, 0.5);
    g_auto(observation) work = {0};
    if (!txs_view_open(&work.view, study, "SeriesRequest", request, half, error)) {
        return false;
    }
    work.subjects =
        txs_subjects_read(json_object_get(request, "subjects"), study, "subjects", error);
    if (!choose_taxa(&work, json_object_get(request, "taxa"), error) ||
        !list_subjects(&work, half, error) || !add_prepared(&work, half, error)) {
        return false;
    }
    if (!work.view.as_tsv) {
        return write_json(writer, &work, request, error);
    }
    write_tsv(writer, &work);
    return true;
}
