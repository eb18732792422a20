/* Files that R wrote, by r/make.R. */
#include "tests/api/datasets/fixture.h"

#include "core/import/unpack.h"

#define TREE "tree ((t1:2,t3:1):0.5,t2:3.25):0"
#define WHOLE                                                                                      \
    "sample a2 m1 1.5: t1=3 t3=1200\nintervention drug: 0 1 0 0\nlabels G|unclassified F|H"
#define ON_THE_DAY .schedule = "name,start,end\nabx,2024-03-28,2024-04-04\n"
#define A_WEEK "all times: 0 7 0 7\ncourse abx m1: 0 to 7 x1"

/* The file in place of the abundances, with no other; or in place of the samples. */
#define ALONE(file) .files[TXS_INPUT_ABUNDANCE] = (file), .alone = true
#define SAMPLES(file) .files[TXS_INPUT_SAMPLES] = file

static const txs_case objects[] = {
    {"phyloseq", ALONE("phyloseq.rds"), .lines = WHOLE "\n" TREE, .notice = "objects_unused",
     .says = "sequences"},
    {"phyloseq with the samples in rows", ALONE("turned.rds")},
    {"phyloseq beside a samples table", .files[TXS_INPUT_ABUNDANCE] = "turned.rds",
     .notice = "metadata_unused"},
    {"phyloseq beside another tree", ALONE("phyloseq.rds"), .tree = "(t1:1,t2:1);",
     .lines = "tree (t1:1,t2:1):0"},
    {"ranks by number", ALONE("numbered-ranks.rds"), .lines = "ranks level1|level2\nlineage F|H"},
    {"one rank by number", ALONE("one-odd-rank.rds"), .lines = "ranks family|genus",
     .notice = "ranks_unused", .says = "Taxon_3"},
    {"a tree without lengths", ALONE("no-lengths.rds"), .notice = "tree_unused",
     .says = "no branch lengths"},
    {"two studies", ALONE("two-studies.rda"), .fault = "ambiguous_sheet",
     .answer = "'sheets.abundance', 'second'", .lines = "intervention drug: 0 0 0 1"},
    {"a SummarizedExperiment", ALONE("experiment.rds"), .lines = WHOLE, .notice = "objects_unused",
     .says = "shares"},
    {"its other assay", ALONE("experiment.rds"), .spec = "'sheets': {'abundance': 'shares'}",
     .lines = "scale relative"},
    {"two assays of counts", ALONE("two-assays.rds"), .fault = "ambiguous_sheet",
     .answer = "'sheets.abundance', 'rarefied'", .lines = "sample a2 m1 1.5: t1=1 t3=600"},
    {"a sparse assay", ALONE("sparse.rds"), .lines = WHOLE},
    {"a TreeSummarizedExperiment", ALONE("tree-experiment.rds"), .lines = WHOLE "\n" TREE},
    {"DADA2's pair, and a tree", .files[TXS_INPUT_ABUNDANCE] = "seqtab.rds",
     .files[TXS_INPUT_TAXONOMY] = "taxa.rds", .files[TXS_INPUT_TREE] = "tree.rds",
     .lines = WHOLE "\n" TREE},
    {"data frames", .files[TXS_INPUT_ABUNDANCE] = "frame.rds", SAMPLES("samples.rds")},
    {"a tibble with both", ALONE("tibble.rds")},
    {"psmelt's frame", ALONE("melted.rds")},
    {"a list of tables", ALONE("list.rds"), .lines = WHOLE "\n" TREE, .notice = "objects_unused",
     .says = "host"},
    {"a list's measurements", ALONE("list.rds"), .files[TXS_INPUT_MEASUREMENTS] = "list.rds",
     .fault = "ambiguous_sheet", .answer = "'sheets.measurements', 'host'",
     .lines = "measured weight: 20 22"},
    {"a list with two samples tables", ALONE("two-sheets.rds"), .fault = "ambiguous_sheet",
     .answer = "'sheets.samples', 'after'", .lines = "intervention drug: 0 0 0 1"},
    {"a tree for the abundances", .files[TXS_INPUT_ABUNDANCE] = "tree.rds",
     .fault = "unsupported_format"},
    {"ASCII", ALONE("ascii.rds"), .fault = "unsupported_format", .says = "ASCII"},
    {"native bytes", ALONE("native.rds"), .fault = "unsupported_format", .says = "native"},

    {"a time zone", SAMPLES("zone.rds"), ON_THE_DAY, .lines = A_WEEK},
    {"no time zone", SAMPLES("no-zone.rds"), ON_THE_DAY, .fault = "missing_time_zone",
     .answer = "'time_zone', 'Europe/Berlin'", .lines = A_WEEK},
    {"a path for a time zone", .spec = "'time_zone': '/etc/localtime'", .fault = "invalid_value"},
    {"POSIXlt", SAMPLES("posixlt.rds"), ON_THE_DAY, .lines = A_WEEK},
    {"dates", SAMPLES("date.rds"), ON_THE_DAY, .lines = A_WEEK},
    {"difftime", SAMPLES("difftime.rds"), .lines = "all times: 0 2 0 2\nunit week"},
    {"difftime in another unit", SAMPLES("difftime.rds"), .spec = "'time_unit': 'days'",
     .lines = "all times: 0 14 0 14\nunit day"},
    {"seconds in a column of days", SAMPLES("hms.rds"),
     .lines = "all times: 0 1.5 0 1.5\nunit day"},
    {"the package units", SAMPLES("units.rds"), .lines = "all times: 0 12 0 12\nunit hour"},
    {"a class that is not read", SAMPLES("period.rds"), .fault = "ambiguous_column",
     .says = "Period"},
    {"integer64", SAMPLES("integer64.rds"), .spec = "'columns': {'load': 'copies'}",
     .lines = "all loads: 18785529997 3000000000 5 70"},
    {"ids of sixteen digits", SAMPLES("barcodes.rds"),
     .lines = "subjects 1234567890123456|1234567890123457"},
    {"SPSS's labels", SAMPLES("labelled.rds"), .lines = "intervention abx: 0 1 0 NA"},
    {"a Windows code page", SAMPLES("windows.rds"),
     .lines = "subjects M\u00f6\u20ac|M\u00fc\u20ac"},
    {"a code page that is not named", SAMPLES("windows-2.rds"), .fault = "encoding",
     .answer = "'encoding.samples', 'windows-1252'",
     .lines = "subjects M\u00f6\u20ac|M\u00fc\u20ac"},
    {"Latin-1", SAMPLES("latin1.rds"), .lines = "subjects M\u00f6|M\u00fc"},
};

START_TEST(objects_are_understood)
{
    txs_check_case(&objects[_i]);
}
END_TEST

START_TEST(previews_tell_what_an_object_is_for)
{
    static const char *const expected[][3] = {
        {"experiment.rds", "summarized_experiment", "abundance"},
        {"phyloseq.rds", "phyloseq", "abundance"},
        {"samples.rds", "r_table", "samples"},
        {"taxa.rds", "r_table", "taxonomy"},
        {"tree.rds", "tree", "tree"}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autoptr(GBytes) file = txs_r_fixture(expected[i][0]);
        g_autoptr(json_t) query = json_object();
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) preview = txs_file_preview(file, "f", query, 0, (txs_control){0}, &error);
        txs_assert_ok(preview != NULL, error);
        txs_assert_fits("FilePreview", preview);
        ck_assert_str_eq(txs_json_get_text(preview, "format"), expected[i][1]);
        ck_assert_str_eq(txs_json_get_text(preview, "role"), expected[i][2]);
    }
}
END_TEST

START_TEST(a_broken_r_file_is_a_fault)
{
    g_autoptr(GBytes) packed = txs_r_fixture("phyloseq.rds");
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) sound = txs_unpack(packed, &(txs_budget){"f", .limit = 1 << 20}, &error);
    for (size_t size = 8; size < g_bytes_get_size(sound); size += 37) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(sound, 0, size);
        txs_check_case(&(txs_case){"cut short", .abundance_bytes = start, .fault = "damaged_file"});
    }
    static const char header[] = "X\n\0\0\0\2\0\0\0\0\0\0\0\0";
    static const char list_of_one[] = "\0\0\0\x13\0\0\0\1";
    static const char endless_text[] = "\0\0\0\x10\xff\xff\xff\xff\x7f\0\0\0\0\0\0\0";
    GString *nested = g_string_new_len(header, sizeof header - 1);
    for (int depth = 0; depth < 10000; depth++) {
        g_string_append_len(nested, list_of_one, sizeof list_of_one - 1);
    }
    g_autoptr(GBytes) deep = g_string_free_to_bytes(nested);
    txs_check_case(
        &(txs_case){"nested", .abundance_bytes = deep, .fault = "too_large", .says = "nesting"});
    g_autoptr(GBytes) huge = g_string_free_to_bytes(g_string_append_len(
        g_string_new_len(header, sizeof header - 1), endless_text, sizeof endless_text - 1));
    txs_check_case(&(txs_case){"a false length", .abundance_bytes = huge, .fault = "damaged_file"});
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, objects_are_understood, 0, G_N_ELEMENTS(objects));
    tcase_add_test(cases, previews_tell_what_an_object_is_for);
    tcase_add_test(cases, a_broken_r_file_is_a_fault);
}
