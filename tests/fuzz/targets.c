/* An input holds several files, or the parts of a workbook, with a line of ~~ between them. */
#include "tests/fuzz/targets.h"

#include "core/base/diagnostic.h"
#include "core/import/file.h"
#include "core/import/import.h"
#include "tests/core/import/files.h"

#include <math.h>
#include <string.h>

enum {
    MAX_PARTS = 1 + TXS_NUM_INPUTS,
    MEMORY_LIMIT = 1 << 22,
};

static GPtrArray *split(const uint8_t *data, size_t size)
{
    static const char divider[] = "\n~~\n";
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    while (parts->len < MAX_PARTS) {
        const uint8_t *end = memmem(data, size, divider, strlen(divider));
        size_t length = end != NULL ? (size_t)(end - data) : size;
        g_ptr_array_add(parts, g_bytes_new(data, length));
        length += end != NULL ? strlen(divider) : 0;
        data += length;
        size -= length;
    }
    return parts;
}

static void check_names(char *const *names, size_t count, bool sorted)
{
    for (size_t i = 0; i < count; i++) {
        g_assert(g_utf8_validate(names[i], -1, NULL));
        g_assert(!sorted || i == 0 || txs_compare_names(names[i - 1], names[i]) < 0);
    }
}

static void check_study(const txs_study *study)
{
    g_assert(study->num_taxa > 0 && study->num_samples > 0);
    check_names(study->taxa, study->num_taxa, true);
    check_names(study->subjects, study->num_subjects, true);
    check_names(study->labels, study->labels != NULL ? study->num_taxa : 0, false);
    check_names(study->lineages, study->num_taxa * study->num_ranks, false);
    const txs_abundance *table = &study->abundance;
    for (size_t i = 0; i < study->num_samples; i++) {
        bool follows = i > 0 && study->sample_subjects[i - 1] == study->sample_subjects[i];
        g_assert(isfinite(study->sample_times[i]));
        g_assert(!follows || study->sample_times[i - 1] <= study->sample_times[i]);
        g_assert(study->loads == NULL || study->loads[i] > 0);
        for (size_t e = table->starts[i]; e < table->starts[i + 1]; e++) {
            g_assert(e == table->starts[i] || table->taxa[e - 1] < table->taxa[e]);
            g_assert(table->values[e] > 0 || study->scale == TXS_SCALE_TRANSFORMED);
        }
    }
    for (size_t d = 0; d < study->num_interventions; d++) {
        for (size_t c = 0; c < study->interventions[d].num_courses; c++) {
            const txs_course *course = &study->interventions[d].courses[c];
            g_assert(isfinite(course->start) && isfinite(course->dose));
            g_assert(course->start <= course->end);
        }
    }
    const txs_measurements *measured = study->measurements;
    for (size_t row = 0; measured != NULL && row < measured->num_rows; row++) {
        g_assert(txs_measurements_find_row(measured, measured->subjects[row],
                                           measured->times[row]) == (gssize)row);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) encoded = txs_study_encode(study);
    g_autoptr(txs_study) decoded = txs_study_decode(encoded, &error);
    g_assert_no_error(error);
}

static bool check_outcome(bool accepted, const GError *error, const GPtrArray *notices)
{
    g_assert(accepted == (error == NULL));
    g_assert(accepted || error->code != TXS_ERROR_INTERNAL);
    const GPtrArray *faults = error != NULL ? txs_error_faults(error) : NULL;
    g_assert(accepted || faults != NULL);
    for (guint i = 0; faults != NULL && i < faults->len; i++) {
        check_names(&((txs_diagnostic *)faults->pdata[i])->message, 1, false);
    }
    for (guint i = 0; i < notices->len; i++) {
        check_names(&((txs_diagnostic *)notices->pdata[i])->message, 1, false);
    }
    return accepted;
}

/* Empty parts stand for files that are not given. */
static txs_upload upload_of(GBytes *part, txs_input_kind kind)
{
    return (txs_upload){.bytes =
                            g_bytes_get_size(part) > 0 || kind == TXS_INPUT_ABUNDANCE ? part : NULL,
                        .name = txs_inputs[kind].field,
                        .field = txs_inputs[kind].field,
                        .kind = kind};
}

static bool has_letter(GBytes *settings, char letter)
{
    size_t size = g_bytes_get_size(settings);
    return size > 0 && memchr(g_bytes_get_data(settings, NULL), letter, size) != NULL;
}

/* The first part's letters choose the settings. */
static bool import_parts(GBytes *const *parts)
{
    static const char *const control[] = {"a", NULL};
    static const char *const treated[] = {"b", NULL};
    static const txs_intervention_request interventions[] = {
        {.column = "drug"},
        {.column = "arm", .levels = treated, .after = {.given = true, .number = 1}},
        {.column = "arm", .references = control, .after = {.given = true, .text = "began"}},
    };
    GBytes *settings = parts[0];
    txs_import_request request = txs_import_defaults();
    for (txs_input_kind kind = 0; kind < TXS_NUM_INPUTS; kind++) {
        request.uploads[kind] = upload_of(parts[1 + kind], kind);
    }
    request.site_column = has_letter(settings, 't') ? "site" : NULL;
    request.keep = &(txs_row_filter){"site", control};
    request.num_keep = has_letter(settings, 'k');
    request.empty_subject = has_letter(settings, 'b') ? TXS_EMPTY_IS_ABOVE : TXS_EMPTY_UNSTATED;
    request.reading.memory_limit = MEMORY_LIMIT;
    request.reading.mark = has_letter(settings, 'c') ? TXS_MARK_COMMA : TXS_MARK_UNKNOWN;
    request.reading.level = has_letter(settings, 'l') ? "genus" : NULL;
    request.date_order = has_letter(settings, 'o') ? TXS_DATE_DAY_MONTH : TXS_DATE_ORDER_UNKNOWN;
    request.match_ids = has_letter(settings, 'r')   ? TXS_MATCH_R_NAMES
                        : has_letter(settings, 's') ? TXS_MATCH_SUFFIX
                                                    : TXS_MATCH_UNSTATED;
    request.id_pattern = has_letter(settings, 'p') ? "{subject}_*{day}" : NULL;
    request.reading.empty_as_zero = has_letter(settings, 'z');
    request.exclude.taxa = has_letter(settings, 'x') ? control : NULL;
    request.align = has_letter(settings, 'a');
    request.align_column = request.align && has_letter(settings, 'e') ? "began" : NULL;
    request.group_columns =
        has_letter(settings, 'g') ? (const char *const[]){"cage", "arm", NULL} : NULL;
    request.interventions =
        interventions + (has_letter(settings, '2') ? 1 : 0) + (has_letter(settings, '3') ? 1 : 0);
    request.num_interventions = has_letter(settings, 'i');

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(txs_study) study = txs_import(&request, (txs_control){0}, notices, &error);
    if (study != NULL) {
        check_study(study);
    }
    return check_outcome(study != NULL, error, notices);
}

/* An R object by itself, or a tree beside a small study. */
static bool import_one(const uint8_t *data, size_t size, txs_input_kind kind)
{
    static const char study[] =
        "\n~~\nid,m1_D0,m1_D7,m2_D0,m2_D7\na,1,2,3,4\nb c,4,0,2,1\nd,0,7,1,1\ne,5,5,0,9\n";
    g_autoptr(GPtrArray) parts = split((const uint8_t *)study, strlen(study));
    g_bytes_unref(parts->pdata[1 + kind]);
    parts->pdata[1 + kind] = g_bytes_new(data, size);
    return import_parts((GBytes **)parts->pdata);
}

static bool read_matrix(GBytes *file)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    txs_upload upload = upload_of(file, TXS_INPUT_ABUNDANCE);
    txs_read_options options = {.memory_limit = MEMORY_LIMIT};
    g_autoptr(txs_file) opened = txs_file_open(&upload, &options, (txs_control){0}, &error);
    g_autoptr(txs_matrix) matrix =
        opened != NULL ? txs_file_matrix(opened, (txs_control){0}, notices, &error) : NULL;
    for (txs_side side = TXS_ROWS; matrix != NULL && side <= TXS_COLUMNS; side++) {
        check_names((char **)matrix->ids[side]->pdata, matrix->ids[side]->len, false);
        for (size_t i = 0; i < matrix->num_entries; i++) {
            g_assert(matrix->entries[i].at[side] < matrix->ids[side]->len);
            g_assert(isfinite(matrix->entries[i].value));
        }
    }
    g_assert(matrix == NULL || matrix->lineages->len == 0 ||
             matrix->lineages->len == matrix->ids[matrix->lineage_side]->len);
    return check_outcome(matrix != NULL, error, notices);
}

bool txs_fuzz(const char *target, const uint8_t *data, size_t size)
{
    static const char *const members[] = {"xl/workbook.xml",
                                          "xl/_rels/workbook.xml.rels",
                                          "xl/strings.xml",
                                          "xl/styles.xml",
                                          "xl/one.xml",
                                          "xl/two.xml",
                                          NULL};
    /* HDF5 would go to a child process, where the fuzzer sees nothing. */
    if (size == 0 || memmem(data, size, "\x89HDF", 4) != NULL) {
        return false;
    }
    g_autoptr(GPtrArray) parts = split(data, size);
    if (strcmp(target, "text") == 0) {
        return import_parts((GBytes **)parts->pdata);
    }
    if (strcmp(target, "r_data") == 0 || strcmp(target, "newick") == 0) {
        return import_one(data, size, *target == 'r' ? TXS_INPUT_ABUNDANCE : TXS_INPUT_TREE);
    }
    if (strcmp(target, "profiles") == 0) {
        g_autoptr(GBytes) zip = txs_test_zip((const char *const[]){"a.txt", "b.txt", NULL},
                                             (GBytes **)parts->pdata, false);
        return read_matrix(zip);
    }
    g_autoptr(GBytes) file = strcmp(target, "xlsx") == 0
                                 ? txs_test_zip(members, (GBytes **)parts->pdata, false)
                                 : g_bytes_new(data, size);
    return read_matrix(file);
}
