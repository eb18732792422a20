/* The tree, and the host measurements. */
#include "tests/api/datasets/fixture.h"

#include "api/base/schema.h"
#include "core/import/inputs.h"

#define PAIR "tree ((t1:1,t2:2):0.5,t3:3):0"
#define DAYS .samples = "sample,subject,day,drug\na1,m1,0,0\na2,m1,14,1\nb1,m2,0,0\nb2,m2,14,0\n"

static const txs_case trees[] = {
    {"plain", .tree = "((t1:1,t2:2):0.5,t3:3);", .lines = PAIR},
    {"in another order", .tree = "(t3:3,(t2:2,t1:1):0.5):7;", .lines = PAIR},
    {"supports, comments, quotes and lines",
     .tree = "\ufeff[&R] (\r\n('t1':1e0, \"t2\" [a,b] : 2)0.95:0.\n5,t3:3)root", .lines = PAIR},
    {"extra tips", .tree = "(((t1:0.5,x:9):0.5,t2:2):0.5,((y:1,z:1):1,t3:1):2);", .lines = PAIR,
     .notice = "tips_pruned", .says = "3 of 6"},
    {"a root above all the taxa", .tree = "((t1:1,t2:0,t3:1):4,x:1);",
     .lines = "tree ((t1:1,t2:0,t3:1):4):0"},
    {"a missing tip", .tree = "(t1:1,t3:1);", .lines = "tree (t1:1,t3:1):0",
     .notice = "taxa_without_tip", .says = "0.806%"},
    {"no root", .tree = "(t1:1,t2:1,t3:1);", .lines = "tree (t1:1,t2:1,t3:1):0",
     .notice = "tree_unrooted"},
    {"odd lengths", .tree = "((t1:-0.1,t2):1,t3:1);", .lines = "tree ((t1:0,t2:0):1,t3:1):0",
     .notice = "lengths_zeroed"},
    {"underscores for spaces", "id,A b,it's\na1,1,2\na2,3,4\n", .tree = "(A_b:1,'it''s':2);",
     .lines = "tree (A b:1,it's:2):0"},
    {"tips in another case", .tree = "((T1:1,T2:2):0.5,T3:3);", .fault = "ids_changed",
     .answer = "'match_ids', 'case'", .lines = PAIR},
    {"no lengths", .tree = "((t1,t2),t3);", .fault = "no_branch_lengths"},
    {"other taxa", .tree = "(x:1,y:1);", .fault = "no_ids_match"},
    {"a tip twice", .tree = "(t1:1,t1:1,t2:1);", .fault = "duplicate_id", .says = "t1"},
    {"cut short", .tree = "((t1:1,t2:2):0.5,t3", .fault = "damaged_file"},
    {"two trees", .tree = "(t1:1,t2:1);\n(t1:2,t2:2);", .fault = "not_a_tree", .says = "second"},
    {"a word for a length", .tree = "(t1:long,t2:1);", .fault = "not_a_tree",
     .says = "character 9"},
    {"NEXUS", .tree = "#NEXUS\nbegin trees;\n", .fault = "not_a_tree", .says = "NEXUS"},
    {"a tree for the samples", .samples = "(t1:1,t2:1);", .fault = "wrong_file",
     .says = "is a tree"},
};

static const txs_case measurements[] = {
    {"by sample",
     .measurements = "sample,scfa,grade\nb2,4,high\na1,1.5,low\na2,,low\nb1,NA,\nz,1,low\n",
     .lines =
         "measured by sample: m1@0 m1@1.5 m2@1.5\nmeasured scfa: 1.5 NA 4\nmeasured grade: [low] "
         "[low] [high]",
     .notice = "measurements_unmatched", .says = ": z."},
    {"at a sample that was not sequenced", "id,t1\na2,1\nb1,2\nb2,3\n",
     .measurements = "id,weight\na1,20\n", .lines = "measured by sample: m1@0"},
    {"at a sample that was left out", .measurements = "id,weight\na1,20\na2,21\n",
     .spec = "'exclude': {'samples': ['a1']}", .lines = "measured by sample: m1@1.5"},
    {"by subject and time", .measurements = "subject;time;weight;drug\nm2;9;21,5;0\nm1;-1;20;0\n",
     .lines = "measured by time: m1@-1 m2@9\nmeasured weight: 20 21.5\n!measured drug"},
    {"once per subject", .measurements = "mouse,tumours\nm2,0\nm1,3\n",
     .lines = "measured by subject: m1@nan m2@nan\nmeasured tumours: 3 0"},
    {"on an aligned clock",
     .samples =
         "id,subject,date,drug\na1,m1,2024-01-01,0\na2,m1,2024-01-08,1\nb1,m2,2024-02-01,0\n",
     .measurements = "subject,date,weight\nm2,2024-02-04,20\n", .spec = "'align': {}",
     .lines = "measured by time: m2@3"},
    {"in weeks beside days", DAYS, .measurements = "subject,week,weight\nm1,0,20\nm1,2,22\n",
     .lines = "measured by time: m1@0 m1@14", .notice = "unit_converted"},
    {"at times of another name", .measurements = "subject,when,weight\nm1,0,20\nm1,2,22\n",
     .fault = "ambiguous_column", .answer = "'columns.measurement_time', 'when'",
     .lines = "measured by time: m1@0 m1@2"},
    {"with an age", .measurements = "subject,age_days,weight\nm1,60,20\nm2,70,22\n",
     .fault = "ambiguous_column", .answer = "'columns.measurement_time', null",
     .lines = "measured age_days: 60 70"},
    {"subjects of two columns",
     .samples = "id,mouse,cage,time,drug\na1,1,A,0,0\na2,1,A,1,1\nb1,1,B,0,0\nb2,1,B,1,0\n",
     .measurements = "cage,mouse,weight\nB,1,22\nA,1,20\n",
     .subjects = "mouse,cage,age\n1,A,3\n1,B,4\n",
     .spec = "'columns': {'subject': ['cage', 'mouse']}",
     .lines = "measured weight: 20 22\n!measured mouse\ncovariate age: 3 4"},
    {"replicates", .measurements = "sample,well,scfa\na1,A1,1\na1,A2,2\na1,A3,6\n",
     .lines = "measured scfa: 3", .notice = "measurements_averaged"},
    {"a row per analyte", .measurements = "sample,acid,value\na1,acetic,1\na1,butyric,2\n",
     .fault = "replicates_differ", .row = 3, .column = "acid"},
    {"below the limit", .measurements = "sample,il6,crp\na1,<0.5,1\na2,2,2\nb1,3,3\n",
     .fault = "not_a_number", .row = 2, .answer = "'columns.measurements', ['crp']",
     .lines = "measured crp: 1 2 3\n!measured il6"},
    {"a sample of another subject", .measurements = "sample,subject,crp\na1,m2,1\n",
     .fault = "tables_disagree"},
    {"merged subjects", .measurements = "subject,time,weight\nm1,0,20\n,1,21\n",
     .fault = "empty_cell", .row = 3},
    {"other hosts", .measurements = "subject,weight\nx,20\n", .fault = "no_ids_match"},
    {"no values", .measurements = "subject,time\nm1,0\n", .fault = "no_measurements"},
};

START_TEST(trees_are_read)
{
    txs_check_case(&trees[_i]);
}
END_TEST

START_TEST(measurements_are_read)
{
    txs_check_case(&measurements[_i]);
}
END_TEST

START_TEST(an_artifact_holds_a_tree)
{
    g_autoptr(GBytes) text = txs_test_text(trees[0].tree);
    g_autoptr(GBytes) type = txs_test_text("type: Phylogeny[Rooted]\n");
    g_autoptr(GBytes) zip =
        txs_test_zip((const char *const[]){"u/metadata.yaml", "u/data/tree.nwk", NULL},
                     (GBytes *const[]){type, text}, true);
    txs_check_case(&(txs_case){"qza", .tree_bytes = zip, .lines = PAIR});
    txs_check_case(
        &(txs_case){"for the abundances", .abundance_bytes = zip, .fault = "wrong_file"});
}
END_TEST

START_TEST(a_tree_has_limits)
{
    g_autofree char *brackets = g_strnfill(100001, '(');
    txs_check_case(&(txs_case){"deep", .tree = brackets, .fault = "too_large", .says = "nesting"});
    g_autofree char *commas = g_strnfill(20000, ',');
    commas[0] = '(';
    txs_check_case(&(txs_case){"wide", .tree = commas, .memory_limit = 1 << 22,
                               .fault = "too_large", .says = "nodes"});
}
END_TEST

/* The slow twin of pruning: the length that two tips share on their ways to the root. */
static double shared_length(const txs_tree *tree, uint32_t one, uint32_t other)
{
    double length = 0;
    for (size_t node = 0; node < tree->num_nodes; node++) {
        int below = 0;
        for (uint32_t tip = 0; tip < tree->num_nodes; tip++) {
            for (uint32_t at = tip; at != TXS_TREE_NONE; at = tree->parents[at]) {
                below += at == node ? (tree->taxa[tip] == one) + (tree->taxa[tip] == other) : 0;
            }
        }
        length += below == 2 ? tree->lengths[node] : 0;
    }
    return length;
}

START_TEST(pruning_keeps_every_path)
{
    enum {
        NODES = 40
    };
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    uint32_t parents[NODES] = {TXS_TREE_NONE};
    double lengths[NODES] = {0};
    uint32_t taxa[NODES];
    bool inner[NODES] = {true};
    for (int i = 1; i < NODES; i++) {
        parents[i] = (uint32_t)g_rand_int_range(random, MAX(0, i - 6), i);
        lengths[i] = g_rand_int_range(random, 0, 4);
        inner[parents[i]] = true;
    }
    uint32_t count = 0;
    for (int k = 0; k < NODES; k++) {
        int i = k * 7 % NODES;
        taxa[i] = !inner[i] && (count == 0 || g_rand_boolean(random)) ? count++ : TXS_TREE_NONE;
    }
    txs_tree whole = {NODES, parents, lengths, taxa};
    txs_tree *tree = txs_tree_prune(&whole);
    size_t children[NODES] = {0};
    size_t sizes[NODES] = {0};
    for (size_t i = 0; i + 1 < tree->num_nodes; i++) {
        ck_assert(tree->parents[i] > i &&
                  (tree->taxa[i] == TXS_TREE_NONE ? children[i] > 1 : children[i] == 0));
        ck_assert(sizes[i] == 0 || tree->parents[i - 1] == i);
        children[tree->parents[i]]++;
        sizes[tree->parents[i]] += sizes[i] + 1;
    }
    for (uint32_t one = 0; one < count; one++) {
        for (uint32_t other = 0; other <= one; other++) {
            ck_assert_double_eq(shared_length(tree, one, other), shared_length(&whole, one, other));
        }
    }
    txs_tree_free(tree);
}
END_TEST

START_TEST(a_damaged_record_is_refused)
{
    g_autoptr(txs_study) study = txs_must_import(
        &(txs_case){.tree = trees[0].tree, .measurements = "subject,weight\nm1,20\n"});
    ck_assert_int_eq(txs_measurements_find_row(study->measurements, 0, 7), 0);
    ck_assert_int_eq(txs_measurements_find_row(study->measurements, 1, 7), -1);
    study->tree->parents[1] = _i == 0 ? 0 : study->tree->parents[1];
    study->tree->taxa[0] = _i == 1 ? 3 : study->tree->taxa[0];
    study->measurements->subjects[0] = _i == 2 ? 2 : 0;
    g_autoptr(GBytes) stored = txs_study_encode(study);
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_study) opened = txs_study_decode(stored, &error);
    ck_assert(g_error_matches(error, TXS_ERROR, TXS_ERROR_CORRUPT) == (_i < 3));
}
END_TEST

START_TEST(the_schemas_know_every_kind_of_input)
{
    const json_t *request = json_object_get(txs_schema_find("ImportSpec"), "properties");
    const json_t *lists[] = {request,
                             json_object_get(json_object_get(request, "sheets"), "properties"),
                             json_object_get(txs_schema_find("Encodings"), "properties")};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        ck_assert_ptr_nonnull(json_object_get(lists[i], txs_inputs[_i].field));
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, trees_are_read, 0, G_N_ELEMENTS(trees));
    tcase_add_loop_test(cases, measurements_are_read, 0, G_N_ELEMENTS(measurements));
    tcase_add_test(cases, an_artifact_holds_a_tree);
    tcase_add_test(cases, a_tree_has_limits);
    tcase_add_loop_test(cases, pruning_keeps_every_path, 0, 10);
    tcase_add_loop_test(cases, a_damaged_record_is_refused, 0, 4);
    tcase_add_loop_test(cases, the_schemas_know_every_kind_of_input, 0, TXS_NUM_INPUTS);
}
