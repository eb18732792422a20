/* Files as real tools wrote them, and two studies as they were published. */
#include "core/import/text/cells.h"
#include "tests/api/datasets/fixture.h"
#include "tests/support/host.h"

/* Sizes are rows by columns, as the file has them. A total of 0 is not stated. */
static const struct {
    const char *path;
    const char *format;
    const char *role;
    size_t rows;
    size_t columns;
    double total;
} tables[] = {
    {"biom1_json/min_dense_otu_table.biom", "biom_json", "abundance", 5, 6, 27},
    {"biom1_json/min_sparse_otu_table.biom", "biom_json", "abundance", 5, 6, 27},
    {"biom1_json/rich_dense_otu_table.biom", "biom_json", "abundance", 5, 6, 27},
    {"biom1_json/rich_sparse_otu_table.biom", "biom_json", "abundance", 5, 6, 27},
    {"biom1_json/Aggregated_humanization2.biom", "biom_json", "abundance", 151, 27, 485932},
    {"biom2_hdf5/min_sparse_otu_table_hdf5.biom", "biom_hdf5", "abundance", 5, 6, 27},
    {"biom2_hdf5/rich_sparse_otu_table_hdf5.biom", "biom_hdf5", "abundance", 5, 6, 27},
    {"biom_classic_tsv/otu_table_raw.txt", "biom_text", "abundance", 299, 200, 464206},
    {"biom_classic_tsv/otu_tax_table.txt", "biom_text", "abundance", 99, 12, 170226},
    {"bracken/example_bracken_merged_G.txt", "bracken", "abundance", 1287, 6, 269189180},
    {"bracken/example_bracken_merged_P.txt", "bracken", "abundance", 42, 6, 269189363},
    {"dada2/seqtab_nochim.csv", "text", "abundance", 3, 17, 1656},
    {"dada2/seqtab.txt", "text", "abundance", 2488, 34, 2332689},
    {"dada2/derived_seqtab_write.csv", "text", "abundance", 20, 232, 124237},
    {"dada2/derived_seqtab_write.table.txt", "text", "abundance", 20, 232, 124237},
    {"dada2/derived_seqtab_write.table_default_space.txt", "text", "abundance", 20, 232, 124237},
    {"dada2/tax.txt", "text", "taxonomy", 2488, 7, 0},
    {"metaphlan/mpa3_merged_abundance_table.txt", "metaphlan", "abundance", 16, 6, 600},
    {"metaphlan/mpa4_merged_abundance_table.txt", "metaphlan", "abundance", 283, 8, 0},
    {"mothur/vendors.subsample.family.shared", "mothur_shared", "abundance", 404, 87, 2180034},
    {"mothur/mothur_example.shared", "mothur_shared", "abundance", 100, 100, 48953},
    {"mothur/esophagus.fn.shared.gz", "mothur_shared", "abundance", 3, 593, 677},
    {"mothur/vendors.family.taxonomy", "text", "taxonomy", 87, 3, 0},
    {"mothur/mothur_example.cons.taxonomy", "text", "taxonomy", 100, 3, 0},
    {"mothur/phyloseq_example.cons.taxonomy.gz", "text", "taxonomy", 22, 3, 0},
    {"mothur/mothur_example.design", "text", "samples", 100, 4, 0},
    {"phyloseq/dietswap.rda", "phyloseq", "abundance", 130, 222, 2949085},
    {"phyloseq/fermented_study.rds", "phyloseq", "abundance", 311, 2204, 4838880},
    {"qiime2_metadata/sample-metadata.tsv", "qiime2_metadata", "samples", 34, 9, 0},
    {"qiime2_metadata/file2meco_sample-metadata.tsv", "qiime2_metadata", "samples", 48, 9, 0},
    {"qiime2_metadata/metadata_qza.txt", "qiime2_metadata", "samples", 87, 23, 0},
    {"qiime2_metadata/ecam_map_maturity.txt", "qiime2_metadata", "samples", 875, 13, 0},
    {"qiime2_qza/table.qza", "qza", "abundance", 770, 34, 153884},
    {"qiime2_qza/mp_table.qza", "qza", "abundance", 138, 87, 1446968},
    {"qiime2_qza/ecam-table-small.qza", "qza", "abundance", 14, 18, 18},
    {"qiime2_qza/taxonomy.qza", "qza", "taxonomy", 770, 3, 0},
    {"qiime2_qza/mp_taxa.qza", "qza", "taxonomy", 5812, 2, 0},
    {"qiime2_taxonomy_tsv/taxonomy.tsv", "text", "taxonomy", 770, 3, 0},
    {"xlsx/tomkovich2021_metadata.xlsx", "xlsx", "samples", 2706, 13, 0},
};

static GBytes *read_reference(const char *folder, const char *name)
{
    g_autofree char *root = txs_test_reference(folder);
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    ck_assert_msg(file != NULL, "%s", path);
    return g_mapped_file_get_bytes(file);
}

START_TEST(every_format_has_its_stated_size_and_total)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) file = read_reference("formats", tables[i].path);
        g_autoptr(json_t) request = json_object();
        g_autoptr(json_t) seen =
            txs_file_preview(file, tables[i].path, request, 0, (txs_control){0}, &error);
        txs_assert_ok(seen != NULL, error);
        txs_assert_fits("FilePreview", seen);
        g_autofree char *actual = g_strdup_printf(
            "%s %s %s %zu %zu %.2f", tables[i].path, txs_json_get_text(seen, "format"),
            txs_json_get_text(seen, "role"), txs_json_get_size(seen, "num_rows"),
            txs_json_get_size(seen, "num_columns"),
            tables[i].total > 0 ? txs_json_get_number(seen, "total") : 0);
        g_autofree char *expected =
            g_strdup_printf("%s %s %s %zu %zu %.2f", tables[i].path, tables[i].format,
                            tables[i].role, tables[i].rows, tables[i].columns, tables[i].total);
        ck_assert_str_eq(actual, expected);
        const json_t *notices = json_object_get(seen, "notices");
        for (size_t n = 0; n < json_array_size(notices); n++) {
            const json_t *notice = json_array_get(notices, n);
            ck_assert_msg(
                txs_is_one_of(txs_json_get_text(notice, "code"), "level_chosen unranked_dropped"),
                "%s", txs_json_get_text(notice, "message"));
        }
    }
}
END_TEST

START_TEST(metadata_in_header_rows_is_named_as_the_cause)
{
    g_autoptr(GBytes) file = read_reference("formats", "xlsx/stein2013_Dataset_S1.xlsx");
    txs_check_case(
        &(txs_case){"sheets", .abundance_bytes = file, .fault = "ambiguous_sheet", .choice = "Y"});
    txs_check_case(&(txs_case){"Y", .abundance_bytes = file, .spec = "'sheets': {'abundance': 'Y'}",
                               .fault = "ids_repeat", .says = "header rows"});
}
END_TEST

START_TEST(three_qiime_files_make_a_study)
{
    g_autoptr(GBytes) table = read_reference("formats", "qiime2_qza/table.qza");
    g_autoptr(GBytes) taxonomy = read_reference("formats", "qiime2_qza/taxonomy.qza");
    g_autoptr(GBytes) samples = read_reference("formats", "qiime2_metadata/sample-metadata.tsv");
    g_autoptr(txs_study) study = txs_must_import(&(txs_case){
        .abundance_bytes = table,
        .samples_bytes = samples,
        .taxonomy_bytes = taxonomy,
        .spec =
            "'interventions': ['reported-antibiotic-usage'], 'columns': {'subject': ['subject', "
            "'body-site'], 'time': 'days-since-experiment-start'}, 'keep_organelles': true"});
    ck_assert_uint_eq(study->num_subjects, 8);
    ck_assert_double_eq(txs_study_total(study), 153884);
    ck_assert_uint_eq(study->num_ranks, 7);
    gssize taxon =
        txs_find_name((const char *const *)study->taxa, "4b5eeb300368260019c1fbc7a3c718fc");
    ck_assert_str_eq(study->labels[taxon], "Bacteroides (4b5eeb30)");
}
END_TEST

START_TEST(tidy_studies_have_their_stated_sizes)
{
    static const struct {
        const char *name;
        size_t sizes[3];
        double total;
    } studies[] = {{"diet", {20, 233, 168}, 8327400},
                   {"postpartum", {40, 918, 202}, 4980581},
                   {"aquaculture", {5, 576, 1019}, 32238573},
                   {"simulated", {50, 1350, 100}, 1405131}};
    for (size_t i = 0; i < G_N_ELEMENTS(studies); i++) {
        g_autoptr(txs_study) study = txs_reference_study(studies[i].name);
        ck_assert_uint_eq(study->num_subjects, studies[i].sizes[0]);
        ck_assert_uint_eq(study->num_samples, studies[i].sizes[1]);
        ck_assert_uint_eq(study->num_taxa, studies[i].sizes[2]);
        ck_assert_double_eq(txs_study_total(study), studies[i].total);
    }
}
END_TEST

static json_t *run_select(const txs_study *study, const char *members)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(study);
    g_autoptr(json_t) spec =
        txs_test_json("{'type': 'select', 'dataset': 'd', 'horizon': 2, %s}", members);
    txs_assert_ok(txs_job_run(spec, &host, (txs_control){0}, &output, &error), error);
    return g_steal_pointer(&output.result);
}

static size_t count_selected(const json_t *result)
{
    const json_t *taxa = json_object_get(result, "taxa");
    size_t count = 0;
    for (size_t j = 0; j < json_array_size(taxa); j++) {
        count += json_is_true(json_object_get(json_array_get(taxa, j), "selected"));
    }
    return count;
}

static json_t *design_of(const txs_study *study)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = json_object();
    json_t *design = txs_dataset_design(study, request, (txs_control){0}, &error);
    txs_assert_ok(design != NULL, error);
    return design;
}

/* Counts the visits in the prepared table at `time`, and those of them under the intervention. */
static void count_visits(const txs_study *study, double time, size_t *visits, size_t *exposed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) request = txs_test_json("{'prepare': {'min_prevalence': 0.7, 'step': 1}}");
    g_autoptr(GBytes) text = txs_test_view_text(txs_dataset_table, study, request, &error);
    g_autoptr(json_t) table = txs_json_parse(text, &error);
    const json_t *rows = json_object_get(table, "rows");
    *visits = *exposed = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (txs_json_get_number(row, "time") == time) {
            *visits += 1;
            *exposed +=
                json_number_value(json_array_get(json_object_get(row, "interventions"), 0)) > 0;
        }
    }
}

static size_t count_samples(const txs_study *study, double time)
{
    size_t count = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        count += study->sample_times[i] == time;
    }
    return count;
}

static txs_study *import_inulin(const char *table, bool with_loads)
{
    static const char folder[] = "studies/as_published/inulin";
    g_autoptr(GBytes) abundance = read_reference(folder, table);
    g_autoptr(GBytes) samples = read_reference(folder, "meta_data.csv");
    g_autoptr(GBytes) loads = read_reference(folder, "qPCR.csv");
    g_autofree char *text = g_strndup(g_bytes_get_data(loads, NULL), g_bytes_get_size(loads));
    return txs_must_import(&(txs_case){.abundance_bytes = abundance,
                                       .samples_bytes = samples,
                                       .loads = with_loads ? text : NULL,
                                       .spec = "'interventions': [{'name': 'inulin', 'column': "
                                               "'Diet', 'level': 'Inulin', 'after': 0}]"});
}

START_TEST(the_inulin_study_runs_as_published)
{
    g_autoptr(txs_study) study = import_inulin("otu_table.biom", false);
    ck_assert_uint_eq(study->num_subjects, 38);
    ck_assert_double_eq(txs_study_total(study), 34658288);
    g_autoptr(json_t) design = design_of(study);
    const json_t *inulin = json_array_get(json_object_get(design, "interventions"), 0);
    ck_assert_uint_eq(txs_json_get_size(inulin, "exposed"), 18);
    ck_assert_uint_eq(txs_json_get_size(inulin, "unexposed"), 20);
    ck_assert(json_is_false(json_object_get(inulin, "confounded")));
    size_t visits = 0;
    size_t exposed = 0;
    count_visits(study, 0, &visits, &exposed);
    ck_assert_uint_eq(visits, 38);
    ck_assert_uint_eq(count_samples(study, 0), 38);
    ck_assert_uint_eq(exposed, 0);

    g_autoptr(txs_study) from_text = import_inulin("otu_table_97.txt", false);
    g_autoptr(json_t) result = run_select(study, "'treated': {'inulin': 1}");
    g_autoptr(json_t) text_result = run_select(from_text, "'treated': {'inulin': 1}");
    ck_assert(json_equal(result, text_result));
    ck_assert_uint_gt(count_selected(result), 0);

    g_autoptr(txs_study) absolute = import_inulin("otu_table.biom", true);
    ck_assert_uint_eq(absolute->num_samples, 337);
    g_autoptr(json_t) with_loads = run_select(absolute, "'treated': {'inulin': 1}");
    ck_assert_str_eq(txs_json_get_text(with_loads, "scale"), "asinh");
}
END_TEST

START_TEST(the_clindamycin_study_runs_as_published)
{
    static const char folder[] = "studies/as_published/clindamycin";
    g_autoptr(GBytes) abundance = read_reference(folder, "vendors.subsample.shared");
    g_autoptr(GBytes) samples = read_reference(folder, "vendor_metadata.csv");
    g_autoptr(GBytes) taxonomy = read_reference(folder, "vendors.taxonomy");
    g_autoptr(txs_study) study = txs_must_import(&(txs_case){
        .abundance_bytes = abundance,
        .samples_bytes = samples,
        .taxonomy_bytes = taxonomy,
        .spec =
            "'interventions': [], 'schedule': [{'name': 'clindamycin', 'start': -1, 'end': -1}], "
            "'columns': {'group': ['experiment', 'vendor', 'cage']}"});
    ck_assert_uint_eq(study->num_subjects, 49);
    ck_assert_double_eq(txs_study_total(study), 2196548);
    ck_assert_uint_eq(study->covariates[txs_study_find_covariate(study, study->group)].num_levels,
                      24);
    size_t visits = 0;
    size_t exposed = 0;
    count_visits(study, -1, &visits, &exposed);
    ck_assert_uint_eq(visits, count_samples(study, -1));
    ck_assert_uint_eq(exposed, 0);
    count_visits(study, 0, &visits, &exposed);
    ck_assert(visits > 0 && exposed == visits);

    g_autoptr(json_t) design = design_of(study);
    const json_t *findings = json_object_get(design, "findings");
    ck_assert_ptr_nonnull(txs_find_item(findings, "code", "no_control_arm"));
    ck_assert_ptr_nonnull(txs_find_item(findings, "code", "confounded_with_time"));
    g_autoptr(json_t) result =
        run_select(study, "'treated': {'clindamycin': [1, 0]}, 'prepare': {'rank': 'family'}");
    const json_t *bloom =
        txs_find_item(json_object_get(result, "taxa"), "label", "Enterobacteriaceae");
    ck_assert_pstr_eq(txs_json_get_text(bloom, "direction"), "up");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    txs_test_add_reference(cases, every_format_has_its_stated_size_and_total);
    txs_test_add_reference(cases, metadata_in_header_rows_is_named_as_the_cause);
    txs_test_add_reference(cases, three_qiime_files_make_a_study);
    txs_test_add_reference(cases, tidy_studies_have_their_stated_sizes);
    txs_test_add_reference(cases, the_inulin_study_runs_as_published);
    txs_test_add_reference(cases, the_clindamycin_study_runs_as_published);
}
