#include "tests/api/datasets/fixture.h"

#include "api/base/schema.h"
#include "tests/support/host.h"

#include <math.h>
#include <string.h>

const char txs_clean_abundance[] = "sample,t1,t2,t3\na1,10,5,0\na2,3,0,1200\nb1,7,1,2\nb2,0,4,9\n";
const char txs_clean_samples[] =
    "sample,subject,time,drug\na1,m1,0,0\na2,m1,1.5,1\nb1,m2,0,0\nb2,m2,1.5,0\n";

static GBytes *lend_file(void *context, const char *id, char **name, GError **error G_GNUC_UNUSED)
{
    *name = g_strdup(id);
    return g_bytes_ref(g_hash_table_lookup(context, id));
}

GBytes *txs_r_fixture(const char *name)
{
    g_autofree char *path = g_build_filename(TXS_R_FILES, name, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    ck_assert_msg(file != NULL, "%s is missing", path);
    return g_mapped_file_get_bytes(file);
}

static void apply_remedy(json_t *request, const json_t *remedy)
{
    g_auto(GStrv) path = g_regex_split_simple("[].[]+", txs_json_get_text(remedy, "field"), 0, 0);
    char **key = path;
    for (; key[1] != NULL; key++) {
        if (json_is_object(request) && json_object_get(request, *key) == NULL) {
            json_object_set_new(request, *key, json_object());
        }
        request = json_is_array(request) ? json_array_get(request, g_ascii_strtoull(*key, NULL, 10))
                                         : json_object_get(request, *key);
    }
    json_object_set(request, *key, json_object_get(remedy, "value"));
}

/* `remedy` may be NULL. */
static bool import_with(const txs_case *input, const json_t *remedy, txs_output *output,
                        GError **error)
{
    const char *texts[TXS_NUM_INPUTS] = {
        input->abundance != NULL ? input->abundance : txs_clean_abundance,
        input->samples != NULL || input->alone ? input->samples : txs_clean_samples,
        input->subjects,
        input->taxonomy,
        input->schedule,
        input->loads,
        input->tree,
        input->measurements};
    GBytes *bytes[TXS_NUM_INPUTS] = {[TXS_INPUT_ABUNDANCE] = input->abundance_bytes,
                                     [TXS_INPUT_SAMPLES] = input->samples_bytes,
                                     [TXS_INPUT_TAXONOMY] = input->taxonomy_bytes,
                                     [TXS_INPUT_SCHEDULE] = input->schedule_bytes,
                                     [TXS_INPUT_TREE] = input->tree_bytes};
    g_autoptr(json_t) request = txs_test_json("{%s}", input->spec != NULL ? input->spec : "");
    if (json_object_get(request, "interventions") == NULL) {
        json_object_set_new(request, "interventions", json_pack("[s]", "drug"));
    }
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref);
    for (txs_input_kind kind = 0; kind < TXS_NUM_INPUTS; kind++) {
        const char *field = txs_inputs[kind].field;
        GBytes *file = input->files[kind] != NULL ? txs_r_fixture(input->files[kind])
                       : bytes[kind] != NULL      ? g_bytes_ref(bytes[kind])
                       : texts[kind] != NULL      ? txs_test_text(texts[kind])
                                                  : NULL;
        if (file != NULL) {
            g_hash_table_insert(files, (char *)field, file);
            json_object_set_new(request, field, json_string(field));
        }
    }
    if (remedy != NULL) {
        apply_remedy(request, remedy);
    }
    txs_host host = {.context = files, .open_file = lend_file, .memory_limit = input->memory_limit};
    g_autoptr(json_t) spec = txs_dataset_import_spec(request, error);
    return spec != NULL && txs_job_run(spec, &host, (txs_control){0}, output, error);
}

bool txs_try_import(const txs_case *input, txs_output *output, GError **error)
{
    return import_with(input, NULL, output, error);
}

txs_study *txs_must_import(const txs_case *input)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_assert_ok(txs_try_import(input, &output, &error), error);
    return g_steal_pointer(&output.study);
}

static void add_names(GString *out, const char *title, char *const *names, size_t count)
{
    for (size_t i = 0; names != NULL && i < count; i++) {
        g_string_append_printf(out, "%s%s%s", i == 0 ? title : "|", names[i],
                               i + 1 == count ? "\n" : "");
    }
}

static void add_values(GString *out, const char *kind, const char *name, const double *values,
                       size_t count, char *const *levels)
{
    g_string_append_printf(out, "%s %s:", kind, name);
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i])) {
            g_string_append(out, " NA");
        } else if (levels != NULL) {
            g_string_append_printf(out, " [%s]", levels[(size_t)values[i]]);
        } else {
            g_string_append_printf(out, " %.12g", values[i]);
        }
    }
    g_string_append_c(out, '\n');
}

static void add_design(GString *out, const txs_study *study)
{
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_intervention *item = &study->interventions[d];
        if (item->readings != NULL) {
            add_values(out, "intervention", item->name, item->readings, study->num_samples, NULL);
        }
        for (size_t c = 0; c < item->num_courses; c++) {
            const txs_course *course = &item->courses[c];
            g_string_append_printf(out, "course %s %s: %g to %g x%g\n", item->name,
                                   study->subjects[course->subject], course->start, course->end,
                                   course->dose);
        }
    }
    for (size_t k = 0; k < study->num_covariates; k++) {
        const txs_covariate *item = &study->covariates[k];
        add_values(out, "covariate", item->name, item->values, study->num_subjects, item->levels);
    }
    for (size_t k = 0; k < study->num_sample_columns; k++) {
        const txs_covariate *item = &study->sample_columns[k];
        add_values(out, "column", item->name, item->values, study->num_samples, item->levels);
    }
    add_names(out, "group ", &study->group, study->group != NULL);
    add_names(out, "suspected ", &study->suspected_group, study->suspected_group != NULL);
    add_names(out, "also suspected ", study->other_suspects,
              study->other_suspects != NULL ? g_strv_length(study->other_suspects) : 0);
    g_string_append(out, study->ungrouped ? "ungrouped\n" : "");
    g_string_append(out, study->randomised ? "randomised\n" : "");
    add_names(out, "unit ", &study->time_unit, study->time_unit != NULL);
}

static void add_clade(GString *out, const txs_study *study, size_t node)
{
    const txs_tree *tree = study->tree;
    const char *divider = "(";
    for (size_t child = 0; child < node; child++) {
        if (tree->parents[child] == node) {
            add_clade(g_string_append(out, divider), study, child);
            divider = ",";
        }
    }
    g_string_append_printf(out, "%s:%g",
                           tree->taxa[node] != TXS_TREE_NONE ? study->taxa[tree->taxa[node]] : ")",
                           tree->lengths[node]);
}

static void add_hosts(GString *out, const txs_study *study)
{
    add_names(out, "site ", (char *const[]){study->site_column, study->site},
              (size_t)(study->site_column != NULL) + (study->site != NULL));
    if (study->tree != NULL) {
        add_clade(g_string_append(out, "tree "), study, study->tree->num_nodes - 1);
        g_string_append_c(out, '\n');
    }
    const txs_measurements *table = study->measurements;
    if (table == NULL) {
        return;
    }
    g_string_append_printf(out, "measured by %s:", txs_measured_by_names[table->by]);
    for (size_t row = 0; row < table->num_rows; row++) {
        g_string_append_printf(out, " %s@%g", study->subjects[table->subjects[row]],
                               table->times[row]);
    }
    g_string_append_c(out, '\n');
    for (const txs_covariate *item = table->columns; item < table->columns + table->num_columns;
         item++) {
        add_values(out, "measured", item->name, item->values, table->num_rows, item->levels);
    }
}

char *txs_summarise(const txs_study *study)
{
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "\nscale %s\n", txs_scale_names[study->scale]);
    add_names(out, "taxa ", study->taxa, study->num_taxa);
    add_names(out, "labels ", study->labels, study->num_taxa);
    add_names(out, "ranks ", study->ranks, study->num_ranks);
    for (size_t j = 0; study->num_ranks > 0 && j < study->num_taxa; j++) {
        add_names(out, "lineage ", study->lineages + j * study->num_ranks, study->num_ranks);
    }
    add_names(out, "subjects ", study->subjects, study->num_subjects);
    add_names(out, "samples ", study->samples, study->num_samples);
    add_values(out, "all", "times", study->sample_times, study->num_samples, NULL);
    if (study->loads != NULL) {
        add_values(out, "all", "loads", study->loads, study->num_samples, NULL);
    }
    const txs_abundance *table = &study->abundance;
    for (size_t i = 0; i < study->num_samples; i++) {
        g_string_append_printf(out, "sample %s %s %g:", study->samples[i],
                               study->subjects[study->sample_subjects[i]], study->sample_times[i]);
        for (size_t e = table->starts[i]; e < table->starts[i + 1]; e++) {
            g_string_append_printf(out, " %s=%.15g", study->taxa[table->taxa[e]], table->values[e]);
        }
        g_string_append_c(out, '\n');
    }
    add_design(out, study);
    add_hosts(out, study);
    return g_string_free(out, FALSE);
}

json_t *txs_find_item(const json_t *list, const char *key, const char *value)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (g_strcmp0(txs_json_get_text(json_array_get(list, i), key), value) == 0) {
            return json_array_get(list, i);
        }
    }
    return NULL;
}

void txs_assert_fits(const char *schema, const json_t *reply)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) copy = json_deep_copy(reply);
    txs_assert_ok(txs_schema_apply(schema, copy, "", &error), error);
}

static void check_fault(const txs_case *input, const GError *error)
{
    ck_assert_msg(error != NULL, "%s: it was accepted", input->label);
    const txs_diagnostic *fault = txs_assert_fault(error, input->fault);
    size_t choice = 0;
    while (input->choice != NULL && choice < fault->remedies->len &&
           strcmp(txs_test_choice(fault, choice), input->choice) != 0) {
        choice++;
    }
    bool as_expected = (input->says == NULL || strstr(fault->message, input->says) != NULL) &&
                       (input->field == NULL || g_strcmp0(fault->field, input->field) == 0) &&
                       (input->row == 0 || fault->row == input->row) &&
                       (input->column == NULL || g_strcmp0(fault->column, input->column) == 0) &&
                       (input->choice == NULL || choice < fault->remedies->len);
    ck_assert_msg(as_expected, "%s: field %s, row %zu: %s", input->label,
                  fault->field != NULL ? fault->field : "none", fault->row, fault->message);
}

static void check_lines(const txs_case *input, const char *summary)
{
    g_auto(GStrv) lines = g_strsplit(input->lines, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        bool absent = **line == '!';
        g_autofree char *framed = g_strconcat("\n", *line + absent, absent ? "" : "\n", NULL);
        ck_assert_msg((strstr(summary, framed) == NULL) == absent, "%s: %s, in:%s", input->label,
                      *line, summary);
    }
}

static json_t *find_answer(const txs_case *input, const GError *error)
{
    g_autoptr(json_t) pair = txs_test_json("[%s]", input->answer);
    json_t *wanted =
        json_pack("{s:O, s:O}", "field", json_array_get(pair, 0), "value", json_array_get(pair, 1));
    g_autoptr(json_t) faults = txs_json_diagnostics(txs_error_faults(error));
    const json_t *remedies =
        json_object_get(txs_find_item(faults, "code", input->fault), "remedies");
    bool offered = false;
    for (size_t k = 0; k < json_array_size(remedies); k++) {
        offered |= json_equal(json_array_get(remedies, k), wanted) != 0;
    }
    ck_assert_msg(offered, "%s: %s is not offered: %s", input->label, input->answer,
                  error->message);
    return wanted;
}

void txs_check_case(const txs_case *input)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    bool imported = txs_try_import(input, &output, &error);
    if (input->fault != NULL) {
        check_fault(input, error);
        if (input->answer == NULL) {
            return;
        }
        g_autoptr(json_t) remedy = find_answer(input, error);
        g_clear_error(&error);
        imported = import_with(input, remedy, &output, &error);
    }
    ck_assert_msg(imported, "%s: %s", input->label, error != NULL ? error->message : "");
    txs_assert_fits("ImportResult", output.result);
    g_autofree char *summary = txs_summarise(output.study);
    if (input->lines != NULL) {
        check_lines(input, summary);
    } else {
        g_autoptr(txs_study) clean = txs_must_import(&(txs_case){0});
        g_autofree char *expected = txs_summarise(clean);
        ck_assert_msg(strcmp(summary, expected) == 0, "%s: not the clean study:%s", input->label,
                      summary);
    }
    if (input->notice != NULL) {
        const char *message = txs_json_get_text(
            txs_find_item(json_object_get(output.result, "notices"), "code", input->notice),
            "message");
        ck_assert_msg(message != NULL && strstr(message, input->says ? input->says : "") != NULL,
                      "%s: the notice %s is: %s", input->label, input->notice,
                      message != NULL ? message : "missing");
    }
}
