/* A study as tidy CSV files, with the request that imports them again. */
#include "api/base/writer.h"
#include "api/datasets/datasets.h"
#include "core/import/inputs.h"

#include <math.h>

static json_t *column_name(const char *name)
{
    return json_sprintf("%s%s", txs_cell_guard(name), name);
}

static void write_value(txs_writer *out, const txs_covariate *column, size_t index)
{
    if (column->levels != NULL && !isnan(column->values[index])) {
        txs_write_text_cell(out, column->levels[(size_t)column->values[index]]);
    } else {
        txs_write_number_cell(out, column->values[index]);
    }
}

static void write_headers(txs_writer *out, const txs_covariate *columns, size_t count,
                          json_t *request)
{
    for (size_t k = 0; k < count; k++) {
        txs_write_text_cell(out, columns[k].name);
        if (columns[k].levels != NULL) {
            json_array_append_new(json_object_get(request, "categorical"),
                                  column_name(columns[k].name));
        }
    }
}

/* Heads a column after its role, with underscores added while the study uses that name. */
static void write_role(txs_writer *out, const txs_study *study, const char *role, json_t *request)
{
    const txs_measurements *measured = study->measurements;
    g_autoptr(GString) name = g_string_new(role);
    while (txs_study_find_sample_column(study, name->str) >= 0 ||
           txs_study_find_covariate(study, name->str) >= 0 ||
           txs_study_find_intervention(study, name->str) >= 0 ||
           (measured != NULL &&
            txs_columns_find(measured->columns, measured->num_columns, name->str) >= 0)) {
        g_string_append_c(name, '_');
    }
    txs_write_text_cell(out, name->str);
    json_object_set_new(json_object_get(request, "columns"), role, json_string(name->str));
}

static void write_counts(txs_writer *out, const txs_study *study, json_t *request)
{
    json_object_set_new(request, "scale", json_string(txs_scale_names[study->scale]));
    json_object_set_new(request, "orientation", json_string("samples_in_rows"));
    /* Nothing is to be dropped, merged or asked about a second time. */
    json_object_set_new(json_object_get(request, "columns"), "metadata", json_array());
    json_object_update_new(request, json_pack("{s:s, s:b, s:s}", "level", "all", "keep_organelles",
                                              true, "letter_case", "keep"));
    txs_write_text_cell(out, "sample");
    for (size_t j = 0; j < study->num_taxa; j++) {
        txs_write_text_cell(out, study->taxa[j]);
    }
    txs_write_row_end(out);
    const txs_abundance *table = &study->abundance;
    for (size_t i = 0; i < study->num_samples; i++) {
        txs_write_text_cell(out, study->samples[i]);
        for (size_t j = 0, next = table->starts[i]; j < study->num_taxa; j++) {
            bool seen = next < table->starts[i + 1] && table->taxa[next] == j;
            txs_write_number_cell(out, seen ? table->values[next++] : 0);
        }
        txs_write_row_end(out);
    }
}

static void write_samples(txs_writer *out, const txs_study *study, json_t *request)
{
    json_t *names = json_array();
    json_object_set_new(request, "interventions", names);
    write_role(out, study, "sample", request);
    write_role(out, study, "subject", request);
    write_role(out, study, "time", request);
    if (study->loads != NULL) {
        write_role(out, study, "load", request);
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        if (study->interventions[d].readings != NULL) {
            txs_write_text_cell(out, study->interventions[d].name);
            json_array_append_new(names, json_pack("{s:o, s:s}", "column",
                                                   column_name(study->interventions[d].name),
                                                   "first_sample", "treated"));
        }
    }
    write_headers(out, study->sample_columns, study->num_sample_columns, request);
    txs_write_row_end(out);
    for (size_t i = 0; i < study->num_samples; i++) {
        txs_write_text_cell(out, study->samples[i]);
        txs_write_text_cell(out, study->subjects[study->sample_subjects[i]]);
        txs_write_number_cell(out, study->sample_times[i]);
        if (study->loads != NULL) {
            txs_write_number_cell(out, study->loads[i]);
        }
        for (size_t d = 0; d < study->num_interventions; d++) {
            if (study->interventions[d].readings != NULL) {
                txs_write_number_cell(out, study->interventions[d].readings[i]);
            }
        }
        for (size_t k = 0; k < study->num_sample_columns; k++) {
            write_value(out, &study->sample_columns[k], i);
        }
        txs_write_row_end(out);
    }
}

static void write_subjects(txs_writer *out, const txs_study *study, json_t *request)
{
    if (study->num_covariates == 0) {
        return;
    }
    write_role(out, study, "subject", request);
    write_headers(out, study->covariates, study->num_covariates, request);
    txs_write_row_end(out);
    for (size_t s = 0; s < study->num_subjects; s++) {
        txs_write_text_cell(out, study->subjects[s]);
        for (size_t k = 0; k < study->num_covariates; k++) {
            write_value(out, &study->covariates[k], s);
        }
        txs_write_row_end(out);
    }
}

static void write_taxonomy(txs_writer *out, const txs_study *study, json_t *request G_GNUC_UNUSED)
{
    size_t ranks = study->num_ranks;
    if (ranks == 0 && study->labels == NULL) {
        return;
    }
    txs_write_text_cells(out, (const char *const[]){"id", ranks > 0 ? NULL : "taxon", NULL});
    for (size_t r = 0; r < ranks; r++) {
        txs_write_text_cell(out, study->ranks[r]);
    }
    txs_write_row_end(out);
    for (size_t j = 0; j < study->num_taxa; j++) {
        txs_write_text_cell(out, study->taxa[j]);
        for (size_t r = 0; r < MAX(ranks, 1); r++) {
            txs_write_text_cell(out, ranks > 0 ? study->lineages[j * ranks + r] : study->labels[j]);
        }
        txs_write_row_end(out);
    }
}

static void write_schedule(txs_writer *out, const txs_study *study, json_t *request G_GNUC_UNUSED)
{
    const char *header = "name,subject,start,end,dose\n";
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_intervention *item = &study->interventions[d];
        for (size_t c = 0; c < item->num_courses; c++) {
            txs_write(out, header);
            header = "";
            txs_write_text_cell(out, item->name);
            txs_write_text_cell(out, study->subjects[item->courses[c].subject]);
            txs_write_number_cell(out, item->courses[c].start);
            txs_write_number_cell(out, item->courses[c].end);
            txs_write_number_cell(out, item->courses[c].dose);
            txs_write_row_end(out);
        }
    }
}

static void write_tree(txs_writer *out, const txs_study *study, json_t *request G_GNUC_UNUSED)
{
    const txs_tree *tree = study->tree;
    if (tree == NULL) {
        return;
    }
    /* A clade's bracket opens at its first tip. */
    g_autofree size_t *first_tips = g_new0(size_t, tree->num_nodes); /* plus one */
    g_autofree size_t *openings = g_new0(size_t, tree->num_nodes);
    for (size_t i = 0; i + 1 < tree->num_nodes; i++) {
        first_tips[i] = first_tips[i] > 0 ? first_tips[i] : i + 1;
        if (first_tips[tree->parents[i]] == 0) {
            first_tips[tree->parents[i]] = first_tips[i];
            openings[first_tips[i] - 1]++;
        }
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < tree->num_nodes; i++) {
        g_string_assign(text, ")");
        if (tree->taxa[i] != TXS_TREE_NONE) {
            const char *taxon = study->taxa[tree->taxa[i]];
            g_string_printf(text, "%s%s", txs_cell_guard(taxon), taxon);
            g_string_replace(text, "'", "''", 0);
            g_string_append_c(g_string_prepend_c(text, '\''), '\'');
            txs_write(out, i > 0 ? "," : "");
        }
        for (size_t k = 0; k < openings[i]; k++) {
            txs_write(out, "(");
        }
        char length[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(text, ":%s",
                               g_ascii_dtostr(length, sizeof length, tree->lengths[i]));
        txs_write(out, text->str);
    }
    txs_write(out, ";\n");
}

static void write_measurements(txs_writer *out, const txs_study *study, json_t *request)
{
    const txs_measurements *table = study->measurements;
    if (table == NULL) {
        return;
    }
    bool timed = table->by != TXS_MEASURED_BY_SUBJECT;
    json_t *names = json_array();
    json_t *columns = json_object_get(request, "columns");
    json_object_set_new(columns, "measurements", names);
    write_role(out, study, "subject", request);
    if (timed) {
        write_role(out, study, "time", request);
    }
    json_object_set(columns, "measurement_time",
                    timed ? json_object_get(columns, "time") : json_null());
    for (size_t c = 0; c < table->num_columns; c++) {
        txs_write_text_cell(out, table->columns[c].name);
        json_array_append_new(names, column_name(table->columns[c].name));
    }
    txs_write_row_end(out);
    for (size_t row = 0; row < table->num_rows; row++) {
        txs_write_text_cell(out, study->subjects[table->subjects[row]]);
        if (timed) {
            txs_write_number_cell(out, table->times[row]);
        }
        for (size_t c = 0; c < table->num_columns; c++) {
            write_value(out, &table->columns[c], row);
        }
        txs_write_row_end(out);
    }
}

json_t *txs_dataset_export(const txs_study *study, txs_file_sink sink, void *context,
                           GError **error)
{
    /* A writer that has nothing to say leaves the text empty. */
    static const struct {
        txs_input_kind kind;
        const char *name;
        void (*write)(txs_writer *out, const txs_study *study, json_t *request);
    } files[] = {
        {TXS_INPUT_ABUNDANCE, "counts.csv", write_counts},
        {TXS_INPUT_SAMPLES, "samples.csv", write_samples},
        {TXS_INPUT_SUBJECTS, "subjects.csv", write_subjects},
        {TXS_INPUT_TAXONOMY, "taxonomy.csv", write_taxonomy},
        {TXS_INPUT_SCHEDULE, "schedule.csv", write_schedule},
        {TXS_INPUT_TREE, "tree.nwk", write_tree},
        {TXS_INPUT_MEASUREMENTS, "measurements.csv", write_measurements},
    };
    json_t *columns = json_object();
    if (study->group != NULL || study->ungrouped) {
        json_object_set_new(columns, "group",
                            study->group != NULL ? column_name(study->group) : json_null());
    }
    g_autoptr(json_t) request =
        json_pack("{s:o, s:[], s:s*, s:b}", "columns", columns, "categorical", "time_unit",
                  study->time_unit, "randomised", study->randomised);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        GString *text = g_string_new(NULL);
        g_auto(txs_writer) writer = txs_writer_to_string(text);
        writer.separator = ',';
        writer.exact = true;
        files[i].write(&writer, study, request);
        txs_writer_finish(&writer, error);
        g_autoptr(GBytes) content = g_string_free_to_bytes(text);
        if (g_bytes_get_size(content) == 0) {
            continue;
        }
        if (!sink(context, files[i].name, content, error)) {
            return NULL;
        }
        json_object_set_new(request, txs_inputs[files[i].kind].field, json_string(files[i].name));
    }
    return g_steal_pointer(&request);
}
