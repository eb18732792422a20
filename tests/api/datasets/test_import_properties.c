/* Row order, column order, orientation, separator, quoting and line ends never change a study, and
 * an export imports as the study that it came from. */
#include "tests/api/datasets/fixture.h"
#include "tests/support/host.h"

#include <string.h>

enum {
    MAX_SIDE = 72,
    SPELLINGS = 12,
};

/* Cell [0][0] names the ids. Numbers have a point. */
typedef struct {
    int rows;
    int columns;
    char cells[MAX_SIDE][MAX_SIDE][32];
} grid;

#define SET(table, row, column, ...)                                                               \
    g_snprintf((table)->cells[row][column], sizeof(table)->cells[0][0], __VA_ARGS__)

static void make_study(GRand *random, grid *counts, grid *samples)
{
    static const char *const columns[] = {"sample", "subject", "day", "drug",
                                          "phase",  "sex",     "age"};
    static const char *const styles[] = {"otu%d", "k__Bacteria;g__G%d", "0%d", "Taxon %d, strain"};
    int subjects = g_rand_int_range(random, 2, 6);
    int visits = g_rand_int_range(random, 2, 6);
    int style = g_rand_int_range(random, 0, G_N_ELEMENTS(styles));
    bool fractional = g_rand_boolean(random);
    counts->rows = samples->rows = 1 + subjects * visits;
    counts->columns = g_rand_int_range(random, 3, MAX_SIDE);
    samples->columns = G_N_ELEMENTS(columns);
    SET(counts, 0, 0, "%s", g_rand_boolean(random) ? "id" : "thing");
    for (int c = 0; c < samples->columns; c++) {
        SET(samples, 0, c, "%s", columns[c]);
    }
    for (int j = 1; j < counts->columns; j++) {
        g_autofree char *number = g_strdup_printf("%d", j);
        g_autoptr(GString) name = g_string_new(styles[style]);
        g_string_replace(name, "%d", number, 1);
        SET(counts, 0, j, "%s", name->str);
    }
    if (style == 2) {
        SET(counts, 0, 0, "id"); /* Nothing else could tell such ids from a column of counts. */
    }
    for (int i = 1; i < counts->rows; i++) {
        int subject = (i - 1) / visits;
        int visit = (i - 1) % visits;
        SET(counts, i, 0, "S%d", i);
        for (int j = 1; j < counts->columns; j++) {
            int value = j == 1 || g_rand_boolean(random) ? g_rand_int_range(random, 40, 5000) : 0;
            SET(counts, i, j, fractional && value > 0 ? "%d.25" : "%d", value);
        }
        SET(samples, i, 0, "S%d", i);
        SET(samples, i, 1, "m %d", subject);
        SET(samples, i, 2, "%d.5", 2 * visit - 3);
        SET(samples, i, 3, "%d", subject % 2 == 0 && visit > 0);
        SET(samples, i, 4, "%s", visit == 0 ? "pre" : visit % 2 == 1 ? "on" : "after");
        SET(samples, i, 5, "%s", subject % 2 == 0 ? "female" : "male");
        SET(samples, i, 6, subject == 2 ? "NA" : "%d.75", subject + 3);
    }
}

static void shuffle(GRand *random, int *order, int first, int count)
{
    for (int i = 0; i < count; i++) {
        int other = i < first ? i : g_rand_int_range(random, first, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}

static char *spell(GRand *random, const grid *table, bool transposed)
{
    char separator = ",;\t "[g_rand_int_range(random, 0, 4)];
    const char *line_end = (const char *[]){"\n", "\r\n", "\r"}[g_rand_int_range(random, 0, 3)];
    bool quote_all = g_rand_boolean(random);
    bool decimal_comma = separator != ',' && g_rand_boolean(random);
    int rows = transposed ? table->columns : table->rows;
    int columns = transposed ? table->rows : table->columns;
    int row_order[MAX_SIDE];
    int column_order[MAX_SIDE];
    shuffle(random, row_order, 1, rows);
    shuffle(random, column_order, 0, columns);
    GString *text = g_string_new(NULL);
    for (int r = 0; r < rows; r++) {
        for (int c = 0; c < columns; c++) {
            g_autofree char *cell =
                g_strdup(transposed ? table->cells[column_order[c]][row_order[r]]
                                    : table->cells[row_order[r]][column_order[c]]);
            g_strdelimit(cell, ".", decimal_comma ? ',' : '.');
            const char *quote = quote_all || strchr(cell, separator) != NULL ? "\"" : "";
            g_string_append_printf(text, "%s%s%s", quote, cell, quote);
            g_string_append_len(text, &separator, c + 1 < columns);
        }
        g_string_append(text, r + 1 < rows || g_rand_boolean(random) ? line_end : "");
    }
    return g_string_free(text, FALSE);
}

/* The slow twin of the sparse join: looks each cell up by its names. */
static void check_against_grid(const txs_study *study, const grid *counts)
{
    ck_assert_uint_eq(study->num_taxa, (size_t)counts->columns - 1);
    ck_assert_uint_eq(study->num_samples, (size_t)counts->rows - 1);
    size_t wrong = 0;
    for (int i = 1; i < counts->rows; i++) {
        gssize sample = txs_find_name((const char *const *)study->samples, counts->cells[i][0]);
        for (int j = 1; j < counts->columns; j++) {
            double value = 0;
            for (size_t e = study->abundance.starts[sample];
                 e < study->abundance.starts[sample + 1]; e++) {
                bool same = strcmp(study->taxa[study->abundance.taxa[e]], counts->cells[0][j]) == 0;
                value += same ? study->abundance.values[e] : 0;
            }
            wrong += value != g_ascii_strtod(counts->cells[i][j], NULL);
        }
    }
    ck_assert_uint_eq(wrong, 0);
}

START_TEST(spelling_never_changes_the_study)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autofree grid *counts = g_new0(grid, 1);
    g_autofree grid *samples = g_new0(grid, 1);
    make_study(random, counts, samples);
    g_autoptr(GBytes) first = NULL;
    g_autoptr(json_t) first_result = NULL;
    for (int round = 0; round < SPELLINGS; round++) {
        g_autofree char *abundance = spell(random, counts, round % 2 == 1);
        g_autofree char *metadata = spell(random, samples, false);
        txs_case input = {.abundance = abundance,
                          .samples = metadata,
                          .spec = "'interventions': ['drug', 'phase']"};
        g_autoptr(GError) error = NULL;
        g_auto(txs_output) output = {0};
        bool imported = txs_try_import(&input, &output, &error);
        ck_assert_msg(imported, "%s in\n%.600s\n%.300s", imported ? "" : error->message, abundance,
                      metadata);
        g_autoptr(GBytes) encoded = txs_study_encode(output.study);
        if (round == 0) {
            check_against_grid(output.study, counts);
            first = g_bytes_ref(encoded);
            first_result = json_incref(output.result);
        }
        ck_assert_msg(g_bytes_equal(encoded, first) && json_equal(output.result, first_result),
                      "another study from\n%.600s\n%.300s", abundance, metadata);
    }
}
END_TEST

static bool keep_file(void *context, const char *name, GBytes *content,
                      GError **error G_GNUC_UNUSED)
{
    json_object_set_new(context, name,
                        json_stringn(g_bytes_get_data(content, NULL), g_bytes_get_size(content)));
    return true;
}

START_TEST(an_export_imports_as_the_same_study)
{
    g_autoptr(txs_study) study = txs_must_import(&(txs_case){
        .abundance =
            "id,t1,\"t,\"\"2\"\"\"\na1,0.1,700\na2,0.30000000000000004,0\nb1,5,6\nb2,7,8\n",
        .samples = "id,subject,day,drug,time,plate\na1,m1,-1,0,9.5,1\na2,m1,1.5,2,10,2\nb1,m2,0,NA,"
                   "NA,1\nb2,m2,1,0,8,\n",
        .subjects = "subject,cage,age,sex\nm1,1,3.5,f\nm2,1,4,m\n",
        .taxonomy = "id,taxon\nt1,k__Bacteria;g__G;s__x\n",
        .schedule = "name,subject,start,end,dose\nabx,m1,0,,2\nabx,m2,0,1,1\n",
        .loads = "sample,load\na1,1e9\na2,2e9\nb1,300\nb2,400\n",
        .tree = "(('t,\"2\"':0.1,t1:0.30000000000000004):2,x:1);",
        .measurements = "subject,day,weight,grade\nm1,3,20.5,low\nm2,0,,high\n",
        .spec = "'columns': {'group': 'cage', 'time': 'day'}, 'randomised': true"});
    ck_assert_uint_eq(study->num_sample_columns, 2);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) files = json_object();
    g_autoptr(json_t) request = txs_dataset_export(study, keep_file, files, &error);
    g_autoptr(json_t) ids = txs_dataset_file_ids(request);
    ck_assert_uint_eq(json_array_size(ids), 7);
    g_autofree char *members = json_dumps(request, JSON_EMBED);
    g_autoptr(txs_study) again =
        txs_must_import(&(txs_case){.abundance = txs_json_get_text(files, "counts.csv"),
                                    .samples = txs_json_get_text(files, "samples.csv"),
                                    .subjects = txs_json_get_text(files, "subjects.csv"),
                                    .taxonomy = txs_json_get_text(files, "taxonomy.csv"),
                                    .schedule = txs_json_get_text(files, "schedule.csv"),
                                    .tree = txs_json_get_text(files, "tree.nwk"),
                                    .measurements = txs_json_get_text(files, "measurements.csv"),
                                    .spec = members});
    g_autoptr(GBytes) before = txs_study_encode(study);
    g_autoptr(GBytes) after = txs_study_encode(again);
    g_autofree char *summary = txs_summarise(again);
    ck_assert_msg(g_bytes_equal(before, after), "%s", summary);

    json_string_set(json_array_get(ids, 1), "elsewhere");
    ck_assert_str_eq(txs_json_get_text(request, "samples"), "elsewhere");
}
END_TEST

START_TEST(formulas_stay_text_in_every_export)
{
    g_autoptr(txs_study) study =
        txs_must_import(&(txs_case){.abundance = "id,=cmd(),<script>\na1,1,2\na2,3,4\n",
                                    .samples = "id,subject,time,@drug\na1,+m,0,0\na2,+m,1,1\n",
                                    .spec = "'interventions': ['@drug']"});
    ck_assert_str_eq(study->taxa[0], "<script>");
    ck_assert_str_eq(study->taxa[1], "=cmd()");
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) files = json_object();
    g_autoptr(json_t) request = txs_dataset_export(study, keep_file, files, &error);
    g_autoptr(json_t) table_request = txs_test_json("{'format': 'tsv'}");
    g_autoptr(json_t) series_request = txs_test_json("{'format': 'tsv', 'taxa': ['=cmd()']}");
    g_autoptr(GBytes) table = txs_test_view_text(txs_dataset_table, study, table_request, &error);
    g_autoptr(GBytes) series =
        txs_test_view_text(txs_dataset_series, study, series_request, &error);
    keep_file(files, "table", table, NULL);
    keep_file(files, "series", series, NULL);
    ck_assert_uint_eq(json_object_size(files), 4);
    for (void *i = json_object_iter(files); i != NULL; i = json_object_iter_next(files, i)) {
        const char *text = json_string_value(json_object_iter_value(i));
        ck_assert_msg(!g_regex_match_simple("(^|[,\t\n])\"?[=+@]", text, 0, 0), "%s", text);
        ck_assert_msg(strstr(text, "'=cmd()") != NULL || strstr(text, "'+m") != NULL, "%s", text);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, spelling_never_changes_the_study, 0, 24);
    tcase_add_test(cases, an_export_imports_as_the_same_study);
    tcase_add_test(cases, formulas_stay_text_in_every_export);
}
