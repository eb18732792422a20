/* A selection at all ranks, in a study of 6 families with 2 genera of 4 strains each. */
#include "tests/api/assess/jobs.h"
#include "tests/support/host.h"
#include "tests/support/trials.h"

#define ALL_RANKS "'type': 'select', 'dataset': 'study', 'fdr': 0.05, 'prepare': {'rank': 'all'}"

enum {
    PER_GENUS = 4,
    PER_FAMILY = 8,
    TAXA = 48,
    RARE = 7, /* a strain that only one sample holds */
};

static void add_taxonomy(txs_study *study)
{
    study->ranks = g_strsplit("kingdom order family genus", " ", -1);
    study->num_ranks = g_strv_length(study->ranks);
    study->lineages = g_new0(char *, TAXA * study->num_ranks + 1);
    for (size_t j = 0; j < TAXA; j++) {
        char **names = study->lineages + j * study->num_ranks;
        names[0] = g_strdup("Bacteria");
        names[1] = g_strdup_printf("O%zu", j / PER_FAMILY);
        names[2] = g_strdup_printf("F%zu", j / PER_FAMILY);
        names[3] = g_strdup_printf("G%zu", j / PER_GENUS);
    }
}

/* The first strain rises. So does the genus G2, of which each sample holds one strain. */
static txs_study *draw_study(void)
{
    txs_trial_settings settings = txs_test_quiet();
    settings.taxa = settings.end_rank = TAXA;
    settings.responders[0] = 0;
    settings.level_sd = 0;
    g_autoptr(txs_trial) trial = txs_test_enrol(
        settings, (txs_arm[]){{12, "0 7", {{0, 7, 1, 0}}}, {12, "0 7", TXS_UNTREATED}, {0}});
    trial->effects[0][0] = 2;
    for (size_t s = 0; s < trial->participants->len; s++) {
        txs_participant *participant = trial->participants->pdata[s];
        double *offsets = participant->offsets = g_new0(double, (size_t)2 * TAXA);
        for (size_t k = 0; k < PER_GENUS; k++) {
            size_t j = (size_t)2 * PER_GENUS + k;
            trial->effects[0][j] = 2;
            offsets[j] = k == s % PER_GENUS ? 0 : -100;
            offsets[TAXA + j] = k == (s + 1) % PER_GENUS ? 0 : -100;
        }
        offsets[RARE] = s == 0 ? 0 : -100;
        offsets[TAXA + RARE] = -100;
    }
    txs_study *study = txs_trial_study(trial);
    add_taxonomy(study);
    return study;
}

static bool is_selected(const json_t *row)
{
    return json_is_true(json_object_get(row, "selected"));
}

START_TEST(each_change_is_listed_at_its_own_rank)
{
    g_autoptr(txs_study) study = draw_study();
    g_auto(txs_output) output = txs_test_job(study, ALL_RANKS);
    ck_assert(is_selected(txs_test_taxon(output.result, "tax1")));
    ck_assert(is_selected(txs_test_taxon(output.result, "G2 (genus)")));
}
END_TEST

START_TEST(no_strain_is_in_two_listed_taxa_at_any_rate)
{
    g_autoptr(txs_study) study = draw_study();
    g_auto(txs_output) output = txs_test_job(study, ALL_RANKS);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) query = json_pack("{s:f}", "fdr", _i == 0 ? 0.01 : 0.9);
    txs_assert_ok(txs_test_revise(&output, query, &error), error);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t k = 0; k < json_array_size(json_object_get(output.result, "taxa")); k++) {
        const json_t *row = txs_test_row(output.result, "taxa", k);
        const json_t *members = json_object_get(row, "members");
        for (size_t m = 0; is_selected(row) && m < json_array_size(members); m++) {
            ck_assert(
                g_hash_table_add(listed, (void *)json_string_value(json_array_get(members, m))));
        }
    }
    ck_assert_uint_ge(g_hash_table_size(listed), 1 + PER_GENUS);
}
END_TEST

START_TEST(a_clade_names_its_rank_its_parent_and_all_its_members)
{
    g_autoptr(txs_study) study = draw_study();
    g_auto(txs_output) output = txs_test_job(study, ALL_RANKS);
    const json_t *genus = txs_test_taxon(output.result, "G1 (genus)");
    txs_assert_member(genus, "rank", "'genus'");
    txs_assert_member(genus, "parent", "'F0 (family)'");
    txs_assert_member(genus, "members", "['tax5', 'tax6', 'tax7', 'tax8']");
    const json_t *strain = txs_test_taxon(output.result, "tax5");
    txs_assert_member(strain, "rank", "null");
    txs_assert_member(strain, "members", "['tax5']");
    const json_t *family = txs_test_taxon(output.result, "F0 (family)");
    txs_assert_member(family, "parent", "null");
    ck_assert_uint_eq(json_array_size(json_object_get(family, "members")), PER_FAMILY);
}
END_TEST

START_TEST(rare_strains_only_children_and_the_whole_community_are_not_tested)
{
    g_autoptr(txs_study) study = draw_study();
    g_auto(txs_output) output = txs_test_job(study, ALL_RANKS);
    ck_assert_ptr_null(txs_test_taxon(output.result, "tax8"));
    ck_assert_ptr_null(txs_test_taxon(output.result, "O0 (order)"));
    ck_assert_ptr_null(txs_test_taxon(output.result, "Bacteria (kingdom)"));
    ck_assert_uint_eq(json_array_size(json_object_get(output.result, "taxa")),
                      TAXA - 1 + TAXA / PER_GENUS + TAXA / PER_FAMILY);
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_test(cases, each_change_is_listed_at_its_own_rank);
    tcase_add_loop_test(cases, no_strain_is_in_two_listed_taxa_at_any_rate, 0, 2);
    tcase_add_test(cases, a_clade_names_its_rank_its_parent_and_all_its_members);
    tcase_add_test(cases, rare_strains_only_children_and_the_whole_community_are_not_tested);
}
