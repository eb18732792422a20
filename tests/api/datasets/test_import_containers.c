/* gzip, workbooks, BIOM and QIIME 2 artifacts, whole and broken, and the limits of size. */
#include "core/import/limits.h"
#include "tests/api/datasets/fixture.h"

#include <hdf5.h>
#include <math.h>
#include <string.h>

static GBytes *gzipped(const char *text)
{
    g_autoptr(GBytes) plain = txs_test_text(text);
    return txs_test_gzip(plain);
}

static GBytes *workbook_of(const char *first, const char *second)
{
    g_autofree char *one = txs_test_sheet_xml(first);
    g_autofree char *two = second != NULL ? txs_test_sheet_xml(second) : NULL;
    return txs_test_workbook((const char *const[]){one, two, NULL}, false);
}

static GBytes *artifact_of(const char *path, GBytes *payload)
{
    g_autoptr(GBytes) decoy = txs_test_text("id\tTaxon\nt1\tk__Wrong\n");
    return txs_test_zip(
        (const char *const[]){"u/provenance/artifacts/v/data/taxonomy.tsv", path, NULL},
        (GBytes *const[]){decoy, payload}, true);
}

/* Checks a case whose abundances are `file`, and frees that. */
static void check_abundance(GBytes *file, txs_case input)
{
    input.abundance_bytes = file;
    txs_check_case(&input);
    g_bytes_unref(file);
}

static void check_samples(GBytes *file, txs_case input)
{
    input.samples_bytes = file;
    txs_check_case(&input);
    g_bytes_unref(file);
}

static GBytes *first_half(GBytes *file)
{
    GBytes *half = g_bytes_new_from_bytes(file, 0, g_bytes_get_size(file) / 2);
    g_bytes_unref(file);
    return half;
}

START_TEST(gzip_is_transparent)
{
    check_abundance(gzipped(txs_clean_abundance), (txs_case){.label = "abundances"});
    check_samples(gzipped(txs_clean_samples), (txs_case){.label = "samples"});
    check_abundance(first_half(gzipped(txs_clean_abundance)),
                    (txs_case){"cut short", .fault = "damaged_file"});

    g_autoptr(GBytes) start = gzipped("sample,t1,t2,t3\na1,10,5,0\n");
    g_autoptr(GBytes) end = gzipped("a2,3,0,1200\nb1,7,1,2\nb2,0,4,9\n");
    GByteArray *members = g_bytes_unref_to_array(g_bytes_ref(start));
    g_byte_array_append(members, g_bytes_get_data(end, NULL), (guint)g_bytes_get_size(end));
    check_abundance(g_byte_array_free_to_bytes(members), (txs_case){.label = "two members"});
}
END_TEST

START_TEST(no_damage_to_a_gzip_changes_a_count)
{
    enum {
        HEADER_BYTES = 10
    };
    g_autoptr(txs_study) clean = txs_must_import(&(txs_case){0});
    g_autoptr(GBytes) sound = gzipped(txs_clean_abundance);
    size_t refused = 0;
    for (size_t i = HEADER_BYTES; i < g_bytes_get_size(sound); i++) {
        GByteArray *copy = g_bytes_unref_to_array(g_bytes_ref(sound));
        copy->data[i] ^= 4;
        g_autoptr(GBytes) damaged = g_byte_array_free_to_bytes(copy);
        g_autoptr(GError) error = NULL;
        g_auto(txs_output) output = {0};
        if (txs_try_import(&(txs_case){.abundance_bytes = damaged}, &output, &error)) {
            ck_assert_double_eq(txs_study_total(output.study), txs_study_total(clean));
        } else {
            refused += txs_assert_fault(error, "damaged_file") != NULL;
        }
    }
    ck_assert_uint_gt(refused, 40);
}
END_TEST

START_TEST(durations_are_hours)
{
    const char *sheets[] = {
        "<row><c t='s'><v>0</v></c><c t='s'><v>1</v></c><c "
        "t='inlineStr'><is><t>time</t></is></c></row>"
        "<row><c t='inlineStr'><is><t>a1</t></is></c><c><v>1</v></c><c s='4'><v>0.5</v></c></row>"
        "<row><c t='inlineStr'><is><t>a2</t></is></c><c><v>1</v></c><c s='5'><v>1.5</v></c></row>",
        NULL};
    check_samples(txs_test_workbook(sheets, false),
                  (txs_case){"durations", .spec = "'interventions': []",
                             .lines = "all times: 12 36\nunit hour"});
}
END_TEST

START_TEST(utf16_needs_only_its_name)
{
    GBytes *files[2];
    const char *const texts[] = {txs_clean_abundance, txs_clean_samples};
    for (size_t i = 0; i < 2; i++) {
        size_t size = 0;
        char *data = g_convert(texts[i], -1, "UTF-16", "UTF-8", NULL, &size, NULL);
        files[i] = g_bytes_new_take(data, size);
    }
    check_samples(g_bytes_ref(files[1]),
                  (txs_case){"unstated", .fault = "encoding", .choice = "UTF-16"});
    check_abundance(
        files[0], (txs_case){"stated", .samples_bytes = files[1], .spec = "'encoding': 'UTF-16'"});
    g_bytes_unref(files[1]);
}
END_TEST

START_TEST(workbooks_equal_their_text)
{
    check_abundance(workbook_of(txs_clean_abundance, NULL), (txs_case){.label = "abundances"});
    check_abundance(
        workbook_of("\n,Counts\n,,t1,t2,t3\n,a1,10,5,0\n,a2,3,0,1200\n,b1,7,1,2\n,b2,0,4,9", NULL),
        (txs_case){.label = "offset, under a title"});
    check_samples(workbook_of("Notes\nBy the lab", txs_clean_samples),
                  (txs_case){"notes first", .notice = "sheet_chosen", .says = "Sheet2"});
    check_abundance(workbook_of("id,t1,t2\na1,,1\na2,1,1", NULL),
                    (txs_case){"a cell left out", .fault = "empty_cell", .row = 2, .column = "t1"});
    g_autofree char *xml = txs_test_sheet_xml("id,t1\na1,_\na2,500");
    g_autoptr(GString) as_text = g_string_new(xml);
    g_string_replace(as_text, "_", "1.234", 1);
    check_abundance(txs_test_workbook((const char *const[]){as_text->str, NULL}, false),
                    (txs_case){"a point in text may not be", .fault = "ambiguous_number"});
    check_abundance(workbook_of("id,t1,t2\na1,1.234,1\na2,500,1", NULL),
                    (txs_case){"a point is a point", .spec = "'decimal_mark': ','",
                               .lines = "sample a1 m1 0: t1=1.234 t2=1"});
}
END_TEST

START_TEST(one_workbook_serves_two_roles)
{
    g_autoptr(GBytes) book = workbook_of(txs_clean_abundance, txs_clean_samples);
    txs_check_case(&(txs_case){"unstated", .abundance_bytes = book, .fault = "ambiguous_sheet",
                               .field = "sheets.abundance", .choice = "Sheet2"});
    txs_check_case(&(txs_case){"unknown", .abundance_bytes = book, .fault = "unknown_sheet",
                               .spec = "'sheets': {'abundance': 'Counts'}"});
    txs_check_case(&(txs_case){"stated", .abundance_bytes = book, .samples_bytes = book,
                               .spec = "'sheets': {'abundance': 'Sheet1', 'samples': 'Sheet2'}"});
}
END_TEST

#define TEXT(text) "<c t='inlineStr'><is><t>" text "</t></is></c>"
#define HEADER "<row><c t='s'><v>0</v></c><c t='s'><v>1</v></c>" TEXT("date") TEXT("drug") "</row>"

START_TEST(cells_are_read_as_shown)
{
    const char *sheets[] = {
        HEADER "<row>" TEXT(
            "a1") "<c><v>0.10000000000000001</v></c><c s='1'><v>45000</v></c>"
                  "<c t='b'><v>0</v></c></row>"
                  "<row>" TEXT("a2") "<c s='3'><f>1/10</f><v>0.1</v></c><c s='2'><v>45001.5</v></c>"
                                     "<c t='b'><v>1</v></c></row>",
        NULL};
    check_samples(
        txs_test_workbook(sheets, _i == 1),
        (txs_case){"dates", .lines = "subjects 0.1\nall times: 0 1.5\nintervention drug: 0 1",
                   .notice = "dates_counted", .says = _i == 1 ? "2027-03-16" : "2023-03-15"});
}
END_TEST

START_TEST(broken_workbooks_name_the_cause)
{
    static const char *const cases[][3] = {
        {HEADER "<row>" TEXT("a1") TEXT("m") "<c><f>A1</f></c><c><v>0</v></c></row>", "time_words",
         "formula saved without its value"},
        {HEADER "<row><c t='s'><v>2</v></c></row>", "damaged_file", "out of place"},
        {HEADER "<row><c r='ZZZZZZZZZZZZZZZ2'><v>1</v></c></row>", "damaged_file", "out of place"},
        {HEADER "<row>", "damaged_file", "mismatched tag"},
        {HEADER, "no_table", "no sheet"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        check_samples(txs_test_workbook((const char *const[]){cases[i][0], NULL}, false),
                      (txs_case){cases[i][2], .fault = cases[i][1], .says = cases[i][2]});
    }
    g_autoptr(GBytes) part = txs_test_text("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>");
    check_samples(
        txs_test_zip((const char *const[]){"xl/workbook.xml", "xl/_rels/workbook.xml.rels", NULL},
                     (GBytes *const[]){part, part}, true),
        (txs_case){"entities", .fault = "damaged_file", .says = "DOCTYPE"});
    check_samples(txs_test_zip((const char *const[]){"README.txt", NULL}, &part, true),
                  (txs_case){"another zip", .fault = "unsupported_format"});
    check_samples(first_half(workbook_of(txs_clean_samples, NULL)),
                  (txs_case){"cut short", .fault = "damaged_file"});
}
END_TEST

static GBytes *biom_json(const char *type, const char *data)
{
    char *text = g_strdup_printf(
        "{'data': %s, 'rows': [{'id': 't1', 'metadata': null}, {'id': 't2'}, {'id': 't3'}],\n"
        " 'columns': [{'id': 'a1'}, {'id': 'a2'}, {'id': 'b1'}, {'id': 'b2'}], 'matrix_type': "
        "'%s'}",
        data, type);
    return g_bytes_new_take(g_strdelimit(text, "'", '"'), strlen(text));
}

START_TEST(biom_json_equals_its_text)
{
    check_abundance(biom_json("dense", "[[10, 3, 7, 0], [5, 0, 1, 4], [0, 1.2e3, 2, 9.0]]"),
                    (txs_case){.label = "dense"});
    check_abundance(biom_json("sparse", "[[2,3,9],[0,0,10],[0,1,3],[0,2,7],[1,0,5],[1,2,1],[1,3,4],"
                                        "[2,1,1200],[2,2,2],[2,0,0]]"),
                    (txs_case){.label = "sparse"});
    static const char *const broken[][3] = {
        {"sparse", "[[3, 0, 1]]", "outside the table"},
        {"sparse", "[[0, 0.5, 1]]", "outside the table"},
        {"sparse", "[[0, 0, NaN]]", "not a number"},
        {"sparse", "[[[[[0", "do not end"},
        {"dense", "[[1, 2, 3]]", ", is missing"},
        {"dense", "[[1, 2, 3, 4]]", "fewer rows"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(broken); i++) {
        check_abundance(biom_json(broken[i][0], broken[i][1]),
                        (txs_case){broken[i][1], .fault = "damaged_file", .says = broken[i][2]});
    }
    check_abundance(biom_json("sparse", "[[0, 0, 1], [0, 1, 1], [0, 0, 2]]"),
                    (txs_case){"one cell twice", .fault = "repeated_value", .says = "a1"});
    g_autofree char *from_r =
        g_strdelimit(g_strdup("{'matrix_type': ['dense'], 'data': [[1, 2], [3, 4], [5, 6]], "
                              "'columns': [{'id': ['a1']}, {'id': 'a2'}], 'rows': ["
                              "{'id': 't1', 'metadata': ['k__B', 'g__NaN \\'I']}, {'id': 't2', "
                              "'metadata': {'p': NaN, 'q': -Infinity, 'TAXONOMY': 'k__B;g__H'}},"
                              "{'id': 't3', 'metadata': {'Kingdom': 'B', 'Genus': 'I'}}]}"),
                     "'", '"');
    txs_check_case(&(txs_case){"as R and Python write it", from_r, .lines = "labels NaN I|H|I"});
    txs_check_case(&(txs_case){"other JSON", "{\"a\": 1}", .fault = "unsupported_format"});
    check_samples(biom_json("dense", "[]"), (txs_case){"swapped", .fault = "wrong_file"});
}
END_TEST

typedef enum {
    SOUND,
    WITH_TAXONOMY,
    BAD_INDEX,
    NOT_A_NUMBER,
    NO_DATA,
    LINKED_DATA,
    EXTERNAL_DATA,
    HUGE_DATA,
} biom_kind;

static void put(hid_t file, const char *path, hid_t type, hsize_t count, const void *values,
                hid_t creation)
{
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    hid_t space = H5Screate_simple(1, &count, NULL);
    hid_t dataset = H5Dcreate2(file, path, type, space, links, creation, H5P_DEFAULT);
    ck_assert_int_ge(dataset, 0);
    if (values != NULL) {
        H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    }
    H5Dclose(dataset);
    H5Sclose(space);
    H5Pclose(links);
}

static void put_data(hid_t file, biom_kind kind)
{
    static const char path[] = "/sample/matrix/data";
    const double values[] = {kind == NOT_A_NUMBER ? NAN : 10, 5, 1200, 3, 7, 1, 2, 4, 9};
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (kind == LINKED_DATA) {
        H5Lcreate_external("elsewhere.h5", path, file, path, H5P_DEFAULT, H5P_DEFAULT);
    } else if (kind == EXTERNAL_DATA) {
        H5Pset_external(creation, "elsewhere.bin", 0, sizeof values);
        put(file, path, H5T_NATIVE_DOUBLE, 9, NULL, creation);
    } else if (kind != NO_DATA) {
        H5Pset_chunk(creation, 1, &(hsize_t){4});
        H5Pset_deflate(creation, 4);
        put(file, path, H5T_NATIVE_DOUBLE, kind == HUGE_DATA ? TXS_MAX_ENTRIES : 9,
            kind == HUGE_DATA ? NULL : values, creation);
    }
    H5Pclose(creation);
}

static GBytes *biom_hdf5(biom_kind kind)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 16, false);
    hid_t file = H5Fcreate("table", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, 2);
    H5Tset_strpad(text, H5T_STR_NULLPAD);
    put(file, "/sample/ids", text, 4, "a1a2b1b2", H5P_DEFAULT);
    H5Tset_size(text, H5T_VARIABLE);
    put(file, "/observation/ids", text, 3, (const char *[]){"t1", "t2", "t3"}, H5P_DEFAULT);
    if (kind == WITH_TAXONOMY) {
        put(file, "/observation/metadata/taxonomy", text, 6,
            (const char *[]){"k__B", "g__G", "k__B", "g__H", "k__A", ""}, H5P_DEFAULT);
    }
    put(file, "/sample/matrix/indptr", H5T_NATIVE_INT, 5, (int[]){0, 2, 4, 7, 9}, H5P_DEFAULT);
    put(file, "/sample/matrix/indices", H5T_NATIVE_INT, 9,
        (int[]){0, 1, 2, 0, 0, 1, 2, 1, kind == BAD_INDEX ? 3 : 2}, H5P_DEFAULT);
    put_data(file, kind);
    H5Fflush(file, H5F_SCOPE_GLOBAL);
    size_t size = (size_t)H5Fget_file_image(file, NULL, 0);
    void *image = g_malloc(size);
    H5Fget_file_image(file, image, size);
    H5Tclose(text);
    H5Fclose(file);
    H5Pclose(access);
    return g_bytes_new_take(image, size);
}

START_TEST(biom_hdf5_equals_its_text)
{
    static const txs_case outcomes[] = {
        [SOUND] = {.label = "sound"},
        [WITH_TAXONOMY] = {"taxonomy", .lines = "labels G|H|unclassified A"},
        [BAD_INDEX] = {"an index too large", .fault = "damaged_file", .says = "does not fit"},
        [NOT_A_NUMBER] = {"NaN", .fault = "not_a_number", .column = "a1"},
        [NO_DATA] = {"no data", .fault = "damaged_file", .says = "missing"},
        [LINKED_DATA] = {"a link", .fault = "damaged_file", .says = "another file"},
        [EXTERNAL_DATA] = {"external storage", .fault = "damaged_file", .says = "another file"},
        [HUGE_DATA] = {"2 GB declared in a few bytes", .fault = "too_large"},
    };
    check_abundance(biom_hdf5((biom_kind)_i), outcomes[_i]);
}
END_TEST

START_TEST(a_mangled_hdf5_file_never_takes_the_parent_down)
{
    check_abundance(first_half(biom_hdf5(SOUND)), (txs_case){"cut short", .fault = "damaged_file"});
    g_autoptr(GBytes) sound = biom_hdf5(SOUND);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t refused = 0;
    for (int round = 0; round < 6; round++) {
        g_autoptr(GByteArray) bytes = g_bytes_unref_to_array(g_bytes_ref(sound));
        for (int flip = 0; flip < 100; flip++) {
            bytes->data[g_rand_int_range(random, 100, 2000)] ^= 0x55;
        }
        g_autoptr(GBytes) file = g_bytes_new(bytes->data, bytes->len);
        g_autoptr(GError) error = NULL;
        g_auto(txs_output) output = {0};
        refused += !txs_try_import(&(txs_case){.abundance_bytes = file}, &output, &error);
        ck_assert(error == NULL || txs_error_faults(error) != NULL);
    }
    ck_assert_uint_gt(refused, 0);
}
END_TEST

START_TEST(artifacts_give_their_payload)
{
    g_autoptr(GBytes) table = biom_hdf5(SOUND);
    g_autoptr(GBytes) lineages = txs_test_text("Feature ID\tTaxon\nt1\tk__B; g__G\n");
    g_autoptr(GBytes) taxonomy = artifact_of("u/data/taxonomy.tsv", lineages);
    check_abundance(artifact_of("u/data/feature-table.biom", table), (txs_case){.label = "table"});
    txs_check_case(&(txs_case){"taxonomy", .taxonomy_bytes = taxonomy, .lines = "labels G|t2|t3"});
    g_autoptr(GBytes) type = txs_test_text("uuid: u\ntype: FeatureTable[RelativeFrequency]\n");
    check_abundance(
        txs_test_zip((const char *const[]){"u/metadata.yaml", "u/data/feature-table.biom", NULL},
                     (GBytes *const[]){type, table}, true),
        (txs_case){"its type", .lines = "scale relative"});
    check_abundance(artifact_of("u/data/dna-sequences.fasta", lineages),
                    (txs_case){"sequences", .fault = "unsupported_format"});
}
END_TEST

static char *repeated(const char *start, const char *unit, size_t count)
{
    GString *text = g_string_new(start);
    for (size_t i = 0; i < count; i++) {
        g_string_append(text, unit);
    }
    return g_string_free(text, FALSE);
}

START_TEST(limits_are_refused_as_limits)
{
    g_autofree char *padded = repeated(txs_clean_abundance, "\n", 20000);
    g_autofree char *dense = repeated("id,a1,a2\n", "t,1,1\n", 200);
    g_autofree char *long_cell = repeated("id,a1\n", "x", TXS_MAX_CELL_BYTES + 1);
    g_autofree char *far_cells = repeated("", "<row><c r='XFD1'><v>1</v></c></row>", 3);
    const struct {
        GBytes *file;
        const char *says;
    } cases[] = {
        {txs_test_text(padded), "3333 bytes"},
        {gzipped(padded), "unpacked"},
        {workbook_of(padded + 10000, NULL), "unpacked"},
        {txs_test_workbook((const char *const[]){far_cells, NULL}, false), "unpacked"},
        {txs_test_text(dense), "not zero"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) file = cases[i].file;
        g_autoptr(GError) error = NULL;
        g_auto(txs_output) output = {0};
        size_t limit = i == 2 ? 150000 : 10000;
        txs_try_import(&(txs_case){.abundance_bytes = file, .memory_limit = limit}, &output,
                       &error);
        ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_LIMIT));
        ck_assert_msg(strstr(error->message, cases[i].says) != NULL, "%s", error->message);
    }
    check_abundance(gzipped(padded), (txs_case){"within the limit", .memory_limit = 90000});
    txs_check_case(&(txs_case){"a long cell", long_cell, .fault = "too_large"});
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, gzip_is_transparent);
    tcase_add_test(cases, no_damage_to_a_gzip_changes_a_count);
    tcase_add_test(cases, durations_are_hours);
    tcase_add_test(cases, utf16_needs_only_its_name);
    tcase_add_test(cases, workbooks_equal_their_text);
    tcase_add_test(cases, one_workbook_serves_two_roles);
    tcase_add_loop_test(cases, cells_are_read_as_shown, 0, 2);
    tcase_add_test(cases, broken_workbooks_name_the_cause);
    tcase_add_test(cases, biom_json_equals_its_text);
    tcase_add_loop_test(cases, biom_hdf5_equals_its_text, SOUND, HUGE_DATA + 1);
    tcase_add_test(cases, a_mangled_hdf5_file_never_takes_the_parent_down);
    tcase_add_test(cases, artifacts_give_their_payload);
    tcase_add_test(cases, limits_are_refused_as_limits);
}
