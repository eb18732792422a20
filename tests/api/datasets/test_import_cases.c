/* The reference folder's small inputs that go wrong, and real studies that need no code. */
#include "tests/api/datasets/fixture.h"
#include "tests/support/host.h"

#include <string.h>

#define SEVEN_RANKS "\nranks kingdom|phylum|class|order|family|genus|species\n"
#define THE_36 .taxa = 24, .samples = 36, .total = 756905
#define THE_24 .taxa = 24, .samples = 72

/* `more` are settings beside the case's own. `shows` is in the summary of the study. */
static const struct {
    const char *name;
    const char *more;
    size_t taxa;
    size_t samples;
    double total;
    const char *shows;
    const char *fault; /* the only one */
    const char *field;
} rows[] = {
    {"baseline-not-sequenced", .taxa = 8, .shows = "\nsample m2d3 m2 3:"},
    {"bracken-report-rounding", .taxa = 24},
    {"clinical-columns-as-taxa", .fault = "taxa_in_doubt", .field = "columns.metadata"},
    {"clinical-columns-as-taxa", "'columns': {'metadata': ['Butyrate', 'Acetate']}", THE_36,
     .shows = "scale counts"},
    {"dada2-taxa-rds", THE_36, .shows = SEVEN_RANKS},
    {"emu-threshold-files", .taxa = 24, .samples = 24},
    {"kraken-2025-domains", .taxa = 25, .total = 595491},
    {"kraken-combined-own-names", THE_36},
    {"long-two-column-subject", THE_36, .shows = "\ngroup cage\n"},
    {"metaphlan-two-databases", .fault = "mixed_databases"},
    {"one-table-family-order", THE_36, .shows = "\ncolumn Order: [AB] [BA]"},
    {"psmelt-read-count", THE_36},
    {"rds-integer64", THE_36, .shows = "\nall loads: 18785529997 "},
    {"rds-native-encoding", THE_36, .shows = "\ncourse fibre m02: 0 to inf x1\n"},
    {"rds-posixlt", THE_36, .shows = "\nall times: 0 7 14 0"},
    {"rds-summarized-experiment", THE_36, .shows = SEVEN_RANKS},
    {"rds-time-zone", .taxa = 24, .shows = "\ncourse fibre m02: 0 to 7 x1\n"},
    {"schedule-days-samples-weeks", .taxa = 24, .shows = "\ncourse fibre m02: 0.285714 to 3 x1\n"},
    {"schedule-merged-subject", .taxa = 24,
     .shows = "\ncourse fibre m02: 7 to 21 x1\ncourse fibre m04:"},
    {"sow-not-asked", .taxa = 24, .shows = "\nsuspected sow\n"},
    {"zip-blank-control", .taxa = 24, .samples = 24},
    {"batch-follows-treatment", THE_24, .shows = "\ncolumn seq_run: [run1]"},
    {"biom-capital-taxonomy", .taxa = 3, .shows = "\nranks kingdom|phylum|class\n"},
    {"biom-from-r", .taxa = 3, .shows = "\nlineage Bacteria|Firmicutes|Ca\n"},
    {"biom-nan-metadata", .taxa = 3, .shows = "\nlineage B|F\n"},
    {"builtin-date-format", .taxa = 3, .shows = "\nall times: 0 1 2 0 1 2"},
    {"chloroplast", THE_24},
    {"chloroplast", "'keep_organelles': true", .taxa = 25},
    {"clr-bloom", THE_24, .shows = "scale transformed"},
    {"commented-rows", .taxa = 3, .samples = 12},
    {"covariate-case", THE_24, .shows = "\ncovariate site: [Lyon]"},
    {"crossover-period-label", .taxa = 24, .shows = "\nintervention fibre: 0 1 0 0 0 0 0 1"},
    {"crossover-week-restarts", .fault = "time_restarts", .field = "period_starts"},
    {"crossover-week-restarts", "'period_starts': {'1': 0, '2': 8}", .taxa = 24,
     .shows = "\ncourse fibre P1: 8 to 12 x1\n"},
    {"damaged-gzip", .fault = "damaged_file"},
    {"date-serial", THE_24, .shows = "\nall times: 0 7 14"},
    {"ditto-marks", .fault = "open_quote"},
    {"elapsed-hours", .taxa = 3, .shows = "\nall times: 0 12 24"},
    {"emu-combined", THE_24, .shows = SEVEN_RANKS},
    {"epi2me-eight-ranks", THE_24, .shows = "|family|genus|species\n"},
    {"four-arms", .fault = "ambiguous_reference", .field = "interventions[0].reference"},
    {"humann-rpk-depth", THE_24, .shows = "scale relative"},
    {"humann-stratified", THE_24},
    {"id-column-last", THE_24},
    {"kraken-mostly-genera", .taxa = 5, .total = 120000},
    {"loads-ct", .fault = "cycles_as_loads"},
    {"long-table", THE_24, .total = 584786},
    {"metaphlan-one-rank", .taxa = 2},
    {"metaphlan2-unclassified-genus", .taxa = 3, .total = 1200},
    {"pivot-table", .fault = "empty_cell", .field = "empty_as_zero"},
    {"pivot-table", "'empty_as_zero': true", THE_24},
    {"qiime-barplot-csv", THE_24, .total = 584786},
    {"qiime-barplot-csv", "'samples': null", THE_24, .shows = "\ncovariate weight: 51"},
    {"qza-presence", .taxa = 3, .shows = "scale transformed"},
    {"restricted-access", .taxa = 3, .shows = "\nintervention abx: 0 0 1 0 0 1 0 NA 1"},
    {"schedule-total-row", THE_24},
    {"sintax-taxonomy", THE_24, .shows = "\nranks kingdom|phylum|class|order|family|genus\n"},
    {"sourmash-lineage-summary", THE_24},
    {"subjects-unreadable", .fault = "encoding", .field = "encoding.subjects"},
    {"sylph-merged", .fault = "ids_changed", .field = "match_ids"},
    {"sylph-merged", "'match_ids': 'path'", THE_24},
    {"taxonomy-case", THE_24, .shows = "\nranks kingdom|family|genus\nlineage Bacteria|"},
    {"taxpasta-all-ranks", THE_24, .total = 584786},
    {"taxpasta-wide", THE_24, .shows = SEVEN_RANKS},
    {"types-row-with-text", .taxa = 3, .shows = "\ncovariate site: [1]"},
    {"unite-lineages", .taxa = 3, .shows = SEVEN_RANKS},
    {"utf16-samples", .fault = "encoding", .field = "encoding.samples"},
    {"utf16-samples", "'encoding': {'samples': 'UTF-16'}", THE_24},
    {"workbook-part-name", .taxa = 3, .samples = 12},
};

static GBytes *open_in_folder(void *folder, const char *id, char **name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, id, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    *name = g_strdup(id);
    return file != NULL ? g_mapped_file_get_bytes(file) : NULL;
}

static txs_study *import_from(char *folder, json_t *request, GError **error)
{
    g_auto(txs_output) output = {0};
    txs_host host = {.context = folder, .open_file = open_in_folder};
    json_object_set_new(request, "type", json_string("import"));
    return txs_job_run(request, &host, (txs_control){0}, &output, error)
               ? g_steal_pointer(&output.study)
               : NULL;
}

START_TEST(every_case_is_right)
{
    g_autofree char *root = txs_test_reference("cases");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *folder = g_build_filename(root, rows[i].name, NULL);
        g_autofree char *path = g_build_filename(folder, "spec.json", NULL);
        g_autoptr(json_t) spec = json_load_file(path, 0, NULL);
        json_t *request =
            json_object_get(spec, "dataset") != NULL ? json_object_get(spec, "dataset") : spec;
        json_object_update_new(request,
                               txs_test_json("{%s}", rows[i].more != NULL ? rows[i].more : ""));
        g_autoptr(GError) error = NULL;
        g_autoptr(txs_study) study = import_from(folder, request, &error);
        ck_assert_msg((study == NULL) == (rows[i].fault != NULL), "%s: %s", rows[i].name,
                      error != NULL ? error->message : "accepted");
        if (study == NULL) {
            ck_assert_pstr_eq(txs_assert_fault(error, rows[i].fault)->field, rows[i].field);
            ck_assert_msg(txs_error_fault_count(error) == 1, "%s has other faults", rows[i].name);
            continue;
        }
        g_autofree char *summary = txs_summarise(study);
        ck_assert_msg(study->num_taxa == rows[i].taxa &&
                          (rows[i].samples == 0 || study->num_samples == rows[i].samples) &&
                          (rows[i].total == 0 || txs_study_total(study) == rows[i].total) &&
                          (rows[i].shows == NULL || strstr(summary, rows[i].shows) != NULL),
                      "%s: %zu taxa, %zu samples: %.300s", rows[i].name, study->num_taxa,
                      study->num_samples, summary);
    }
}
END_TEST

static txs_study *import_reference(const char *folder, const char *members)
{
    g_autofree char *path = txs_test_reference(folder);
    g_autoptr(json_t) request = txs_test_json("{%s}", members);
    g_autoptr(GError) error = NULL;
    txs_study *study = import_from(path, request, &error);
    txs_assert_ok(study != NULL, error);
    return study;
}

START_TEST(ids_and_a_schedule_make_the_antibiotics_study)
{
    g_autoptr(txs_study) study = import_reference(
        "studies/antibiotics", "'abundance': 'counts.csv', 'schedule': 'schedule.csv'");
    g_autoptr(txs_study) tidy = import_reference(
        "studies/antibiotics",
        "'abundance': 'counts.csv', 'samples': 'samples.csv', 'schedule': 'schedule.csv'");
    ck_assert_uint_eq(study->num_subjects, 12);
    ck_assert_uint_eq(study->num_samples, 57);
    ck_assert_int_eq(study->scale, TXS_SCALE_RELATIVE);
    ck_assert_mem_eq(study->sample_times, tidy->sample_times, 57 * sizeof(double));
    ck_assert_mem_eq(study->sample_subjects, tidy->sample_subjects, 57 * sizeof(size_t));
    ck_assert_str_eq(study->ranks[0], "genus");
}
END_TEST

START_TEST(phyloseq_files_make_studies)
{
    g_autoptr(txs_study) swap = import_reference("formats/phyloseq", "'abundance': 'dietswap.rda'");
    ck_assert(swap->num_taxa == 130 && swap->num_samples == 222 && swap->num_ranks == 3);
    ck_assert_double_eq(txs_study_total(swap), 2949085);
    g_autoptr(txs_study) fermented = import_reference(
        "formats/phyloseq",
        "'abundance': 'fermented_study.rds', 'columns': {'time': 'Timepoint'}, 'keep_organelles': "
        "true, "
        "'interventions': [{'column': 'Group', 'level': 'Fermented', 'after': 2}]");
    ck_assert(fermented->num_taxa == 2204 && fermented->num_samples == 311 &&
              fermented->num_subjects == 36 && fermented->num_ranks == 7);
    ck_assert_double_eq(txs_study_total(fermented), 4838880);
}
END_TEST

START_TEST(intensities_and_percentages_are_relative)
{
    const char *const folders[] = {"studies/probiotic", "studies/yogurt"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autoptr(txs_study) study =
            import_reference(folders[i], "'abundance': 'counts.csv', 'samples': 'samples.csv'");
        ck_assert_int_eq(study->scale, TXS_SCALE_RELATIVE);
    }
}
END_TEST

START_TEST(real_trees_and_measurements_import_as_they_are)
{
    static const struct {
        const char *name;
        bool tree;
        size_t measurements;
        txs_measured_by by;
    } studies[] = {{"airway", false, 6, TXS_MEASURED_BY_SAMPLE},
                   {"bile-acid", .tree = true},
                   {"coral", .tree = true},
                   {"crohns", true, 4, TXS_MEASURED_BY_SAMPLE},
                   {"eggs", true, 8, TXS_MEASURED_BY_SAMPLE},
                   {"fish-worms", true, 3, TXS_MEASURED_BY_SAMPLE},
                   {"laxative", false, 2, TXS_MEASURED_BY_TIME},
                   {"microcosms", .tree = true},
                   {"mouse-tumours", false, 1, TXS_MEASURED_BY_SUBJECT},
                   {"pig-starch", false, 4, TXS_MEASURED_BY_TIME}};
    for (size_t i = 0; i < G_N_ELEMENTS(studies); i++) {
        g_autofree char *root = txs_test_reference("studies");
        g_autofree char *folder = g_build_filename(root, studies[i].name, NULL);
        g_autofree char *path = g_build_filename(folder, "spec.json", NULL);
        g_autoptr(json_t) spec = json_load_file(path, 0, NULL);
        json_t *request = json_object_get(spec, "dataset");
        json_object_update_new(
            request, json_pack("{s:s?, s:s?}", "tree", studies[i].tree ? "tree.nwk.gz" : NULL,
                               "measurements", studies[i].measurements > 0 ? "host.csv" : NULL));
        g_autoptr(GError) error = NULL;
        g_autoptr(txs_study) study = import_from(folder, request, &error);
        txs_assert_ok(study != NULL, error);
        ck_assert_ptr_null(study->suspected_group);
        ck_assert(!studies[i].tree || txs_study_share_off_tree(study) < 0.05);
        ck_assert(studies[i].measurements == 0 ||
                  (study->measurements->by == studies[i].by &&
                   study->measurements->num_columns == studies[i].measurements));
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    txs_test_add_reference(cases, every_case_is_right);
    txs_test_add_reference(cases, ids_and_a_schedule_make_the_antibiotics_study);
    txs_test_add_reference(cases, real_trees_and_measurements_import_as_they_are);
    txs_test_add_reference(cases, phyloseq_files_make_studies);
    txs_test_add_reference(cases, intensities_and_percentages_are_relative);
}
