/* A study as tidy CSV files, with the request that imports them again. */
#include "api/datasets/datasets.h"

#include <math.h>
#include <string.h>

/* Text that a spreadsheet would run as a formula gets a leading apostrophe. */
static const char *guard_of(const char *text)
{
    return *text != '\0' && strchr("=+-@\t\r", *text) != NULL ? "'" : "";
}

static void append_text(GString *out, const char *text)
{
    bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    g_string_append_printf(out, "%s%s", quoted ? "\"" : "", guard_of(text));
    for (; *text != '\0'; text++) {
        g_string_append_len(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    }
    g_string_append(out, quoted ? "\"," : ",");
}

static void append_number(GString *out, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (value == 0) {
        text[0] = '0';
    } else if (isfinite(value) &&
               g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL) != value) {
        g_ascii_dtostr(text, sizeof text, value);
    }
    g_string_append_c(g_string_append(out, text), ',');
}

static void end_row(GString *out)
{
    out->str[out->len - 1] = '\n';
}

static json_t *column_name(const char *name)
{
    return json_sprintf("%s%s", guard_of(name), name);
}

static void append_value(GString *out, const txs_covariate *column, size_t index)
{
    if (column->levels != NULL && !isnan(column->values[index])) {
        append_text(out, column->levels[(size_t)column->values[index]]);
    } else {
        append_number(out, column->values[index]);
    }
}

static void append_headers(GString *out, const txs_covariate *columns, size_t count,
                           json_t *request)
{
    for (size_t k = 0; k < count; k++) {
        append_text(out, columns[k].name);
        if (columns[k].levels != NULL) {
            json_array_append_new(json_object_get(request, "categorical"),
                                  column_name(columns[k].name));
        }
    }
}

/* Heads a column after its role, with underscores added while the study uses that name. */
static void append_role(GString *out, const txs_study *study, const char *role, json_t *request)
{
    g_autoptr(GString) name = g_string_new(role);
    while (txs_study_find_sample_column(study, name->str) >= 0 ||
           txs_study_find_covariate(study, name->str) >= 0 ||
           txs_study_find_intervention(study, name->str) >= 0) {
        g_string_append_c(name, '_');
    }
    append_text(out, name->str);
    json_object_set_new(json_object_get(request, "columns"), role, json_string(name->str));
}

static void write_counts(GString *out, const txs_study *study, json_t *request)
{
    json_object_set_new(request, "scale", json_string(txs_scale_names[study->scale]));
    json_object_set_new(request, "orientation", json_string("samples_in_rows"));
    /* Nothing is to be dropped or merged a second time. */
    json_object_update_new(request, json_pack("{s:s, s:b, s:s}", "level", "all", "keep_organelles",
                                              true, "letter_case", "keep"));
    append_text(out, "sample");
    for (size_t j = 0; j < study->num_taxa; j++) {
        append_text(out, study->taxa[j]);
    }
    end_row(out);
    const txs_abundance *table = &study->abundance;
    for (size_t i = 0; i < study->num_samples; i++) {
        append_text(out, study->samples[i]);
        for (size_t j = 0, next = table->starts[i]; j < study->num_taxa; j++) {
            bool seen = next < table->starts[i + 1] && table->taxa[next] == j;
            append_number(out, seen ? table->values[next++] : 0);
        }
        end_row(out);
    }
}

static void write_samples(GString *out, const txs_study *study, json_t *request)
{
    json_t *names = json_array();
    json_object_set_new(request, "interventions", names);
    append_role(out, study, "sample", request);
    append_role(out, study, "subject", request);
    append_role(out, study, "time", request);
    if (study->loads != NULL) {
        append_role(out, study, "load", request);
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        if (study->interventions[d].readings != NULL) {
            append_text(out, study->interventions[d].name);
            json_array_append_new(names, json_pack("{s:o, s:s}", "column",
                                                   column_name(study->interventions[d].name),
                                                   "first_sample", "treated"));
        }
    }
    append_headers(out, study->sample_columns, study->num_sample_columns, request);
    end_row(out);
    for (size_t i = 0; i < study->num_samples; i++) {
        append_text(out, study->samples[i]);
        append_text(out, study->subjects[study->sample_subjects[i]]);
        append_number(out, study->sample_times[i]);
        if (study->loads != NULL) {
            append_number(out, study->loads[i]);
        }
        for (size_t d = 0; d < study->num_interventions; d++) {
            if (study->interventions[d].readings != NULL) {
                append_number(out, study->interventions[d].readings[i]);
            }
        }
        for (size_t k = 0; k < study->num_sample_columns; k++) {
            append_value(out, &study->sample_columns[k], i);
        }
        end_row(out);
    }
}

static void write_subjects(GString *out, const txs_study *study, json_t *request)
{
    if (study->num_covariates == 0) {
        return;
    }
    append_role(out, study, "subject", request);
    append_headers(out, study->covariates, study->num_covariates, request);
    end_row(out);
    for (size_t s = 0; s < study->num_subjects; s++) {
        append_text(out, study->subjects[s]);
        for (size_t k = 0; k < study->num_covariates; k++) {
            append_value(out, &study->covariates[k], s);
        }
        end_row(out);
    }
}

static void write_taxonomy(GString *out, const txs_study *study, json_t *request G_GNUC_UNUSED)
{
    size_t ranks = study->num_ranks;
    if (ranks == 0 && study->labels == NULL) {
        return;
    }
    g_string_append(out, ranks > 0 ? "id," : "id,taxon,");
    for (size_t r = 0; r < ranks; r++) {
        append_text(out, study->ranks[r]);
    }
    end_row(out);
    for (size_t j = 0; j < study->num_taxa; j++) {
        append_text(out, study->taxa[j]);
        for (size_t r = 0; r < MAX(ranks, 1); r++) {
            append_text(out, ranks > 0 ? study->lineages[j * ranks + r] : study->labels[j]);
        }
        end_row(out);
    }
}

static void write_schedule(GString *out, const txs_study *study, json_t *request G_GNUC_UNUSED)
{
    for (size_t d = 0; d < study->num_interventions; d++) {
        const txs_intervention *item = &study->interventions[d];
        for (size_t c = 0; c < item->num_courses; c++) {
            g_string_append(out, out->len == 0 ? "name,subject,start,end,dose\n" : "");
            append_text(out, item->name);
            append_text(out, study->subjects[item->courses[c].subject]);
            append_number(out, item->courses[c].start);
            append_number(out, item->courses[c].end);
            append_number(out, item->courses[c].dose);
            end_row(out);
        }
    }
}

json_t *txs_dataset_export(const txs_study *study, txs_file_sink sink, void *context,
                           GError **error)
{
    /* A writer that has nothing to say leaves the text empty. */
    static const struct {
        const char *field;
        const char *name;
        void (*write)(GString *out, const txs_study *study, json_t *request);
    } files[] = {
        {"abundance", "counts.csv", write_counts},    {"samples", "samples.csv", write_samples},
        {"subjects", "subjects.csv", write_subjects}, {"taxonomy", "taxonomy.csv", write_taxonomy},
        {"schedule", "schedule.csv", write_schedule},
    };
    json_t *columns = json_object();
    if (study->suspected_group == NULL) {
        json_object_set_new(columns, "group",
                            study->group != NULL ? column_name(study->group) : json_null());
    }
    g_autoptr(json_t) request = json_pack("{s:o, s:[], s:s*}", "columns", columns, "categorical",
                                          "time_unit", study->time_unit);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        GString *text = g_string_new(NULL);
        files[i].write(text, study, request);
        g_autoptr(GBytes) content = g_string_free_to_bytes(text);
        if (g_bytes_get_size(content) == 0) {
            continue;
        }
        if (!sink(context, files[i].name, content, error)) {
            return NULL;
        }
        json_object_set_new(request, files[i].field, json_string(files[i].name));
    }
    return g_steal_pointer(&request);
}
