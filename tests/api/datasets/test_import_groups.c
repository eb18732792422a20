/* Groups are found by how a column lies across the arms, and jobs inherit what the owner said. */
#include "api/analysis/scenario.h"
#include "tests/api/datasets/fixture.h"
#include "tests/support/host.h"

#include <string.h>

/* A letter per subject in `arms` and in `column`. Arm 0 is untreated, and the others start when
 * their number says. Letters stand for labels, or with `numbers` for their place in the alphabet.
 */
typedef struct {
    const char *label;
    bool asks;
    const char *arms;
    const char *column;
    bool numbers;
    bool sampled_once;
    const char *spec;
    const char *later; /* the column from the fourth visit on, if it changes */
} layout;

#define TWO_ARMS "000000000000111111111111"
#define WEDGE "111122223333444455556666"

static const layout layouts[] = {
    {"ponds", true, TWO_ARMS, .column = "aaabbbcccdddeeefffggghhh"},
    {"two sows an arm", true, TWO_ARMS, .column = "aaaaaabbbbbbccccccdddddd"},
    {"three sows", true, TWO_ARMS, .column = "aaaaaabbbbbbcccccccccccc"},
    {"a piglet that was moved", true, TWO_ARMS, .column = "aaaaacbbbbbbccccccdddddd"},
    {"a fish that changes ponds", true, TWO_ARMS, .column = "aaabbbcccdddeeefffggghhh",
     .later = "aabbbbcccdddeeefffggghhh"},
    {"a label that is mistyped", true, TWO_ARMS, .column = "aaabbbcccdddeeefffggghhh",
     .later = "aaabbbcccdddeezfffggghhh"},
    {"dates that some share", false, TWO_ARMS, .column = "aaabbbcccdddeeefffggghhh",
     .later = "iiijjjkkklllmmmnnnoooppp"},
    {"ponds by number", true, TWO_ARMS, .column = "aaabbbcccdddeeefffggghhh", .numbers = true},
    {"unequal ponds by number", true, TWO_ARMS, .column = "aabbbbcccccdeeeffggggghh",
     .numbers = true},
    {"twins", true, TWO_ARMS, .column = "abcdefghijklabcdefghijkl"},
    {"twins by number, two alone", true, TWO_ARMS, .column = "abcdefghijklabcdefghijkm",
     .numbers = true},
    {"three pairs", true, "000111", .column = "abcabc"},
    {"litters split over the arms", true, TWO_ARMS, .column = "aabbccddeeffaabbccddeeff"},
    {"households, all treated", true, "111111111111", .column = "aabbccddeeff"},
    {"households in a stepped wedge", true, "111111222222", .column = "aaabbbcccddd"},
    {"tanks with other fish each time", true, TWO_ARMS, .column = "aaaaaabbbbbbccccccdddddd",
     .sampled_once = true},
    {"ponds that are no chosen covariate", true, TWO_ARMS, .column = "aaabbbcccdddeeefffggghhh",
     .spec = "'covariates': []"},
    {"sex", false, TWO_ARMS, .column = "ababababbbaaababaabbabab"},
    {"sex, nearly by arm", false, TWO_ARMS, .column = "aaaaaaaaaaabbbbbbbbbbbba"},
    {"the other factor", false, TWO_ARMS, .column = "aaaabbbbccccaaaabbbbcccc"},
    {"four centres", false, TWO_ARMS, .column = "aaabbbcccdddaabbbbccdddd"},
    {"five vendors", false, TWO_ARMS TWO_ARMS,
     .column = "abcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabcdeabc"},
    {"ages", false, TWO_ARMS, .column = "aafkmpptvxyzbcfhmmqrtuxy", .numbers = true},
    {"ids", false, TWO_ARMS, .column = "abcdefghijklmnopqrstuvwx"},
    {"the arm again", false, "000011112222", .column = "aaaabbbbcccc"},
    {"the steps of a wedge", false, WEDGE, .column = "aaaabbbbccccddddeeeeffff"},
    {"a trait, all treated", false, "111111111111", .column = "aaaaaaabbbcc"},
    {"the arm and the day of harvest", false, TWO_ARMS, .column = "abcabcabcabcdefdefdefdef",
     .sampled_once = true},
    {"ponds, ruled out", false, TWO_ARMS, .column = "aaabbbcccdddeeefffggghhh",
     .spec = "'columns': {'group': null}"},
};

static txs_study *import_layout(const layout *row)
{
    g_autoptr(GString) abundance = g_string_new("sample,t1,t2,t3\n");
    g_autoptr(GString) samples = g_string_new("sample,subject,day,x\n");
    g_autoptr(GString) schedule = g_string_new("name,subject,start,end\n");
    for (int s = 0; row->arms[s] != '\0'; s++) {
        for (int visit = 0; visit < 7; visit++) {
            if (row->sampled_once && visit != s % 3) {
                continue;
            }
            const char *column = row->later != NULL && visit >= 3 ? row->later : row->column;
            g_string_append_printf(abundance, "s%d_%d,%d,%d,900\n", s, visit,
                                   500 + (s * 37 + visit * 91) % 200, 700 + s * visit * 53 % 170);
            g_string_append_printf(samples, "s%d_%d,m%d,%d,", s, visit, s, 10 * visit);
            g_string_append_printf(samples, row->numbers ? "%d\n" : "%c\n",
                                   column[s] - (row->numbers ? 'a' : 0));
        }
        if (row->arms[s] != '0') {
            int delay = row->sampled_once ? 0 : s % 3;
            g_string_append_printf(schedule, "feed,m%d,%d,\n", s,
                                   10 * (row->arms[s] - '1') + delay);
        }
    }
    g_autofree char *spec =
        g_strconcat("'interventions': []", row->spec != NULL ? ", " : "", row->spec, NULL);
    return txs_must_import(&(txs_case){.abundance = abundance->str,
                                       .samples = samples->str,
                                       .schedule = schedule->str,
                                       .spec = spec});
}

START_TEST(structure_decides_what_is_a_group)
{
    g_autoptr(txs_study) study = import_layout(&layouts[_i]);
    ck_assert_msg(g_strcmp0(study->suspected_group, layouts[_i].asks ? "x" : NULL) == 0, "%s",
                  layouts[_i].label);
    ck_assert(!layouts[_i].asks || (txs_study_find_covariate(study, "x") >= 0 &&
                                    txs_study_find_sample_column(study, "x") < 0));
}
END_TEST

START_TEST(ages_are_seldom_taken_for_groups)
{
    enum {
        TRIALS = 200
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int asked = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        int count = 2 * g_rand_int_range(random, 4, 13);
        int range = g_rand_int_range(random, 8, 27);
        char arms[25] = {0};
        char ages[25] = {0};
        for (int s = 0; s < count; s++) {
            arms[s] = (char)('0' + s % 2);
            ages[s] = (char)('a' + g_rand_int_range(random, 0, range));
        }
        g_autoptr(txs_study) study =
            import_layout(&(layout){.arms = arms, .column = ages, .numbers = true});
        asked += study->suspected_group != NULL;
    }
    ck_assert_int_le(asked, TRIALS / 100);
}
END_TEST

static json_t *check_job(const txs_study *study, const char *members, GError **error)
{
    g_autoptr(GBytes) stored = txs_study_encode(study);
    g_autoptr(txs_study) opened = txs_study_decode(stored, error);
    g_autoptr(json_t) spec = txs_test_json("{'dataset': 'd', %s}", members);
    txs_host host = txs_test_host(opened);
    return txs_job_check(spec, &host, &(txs_cost){0}, error) ? g_steal_pointer(&spec) : NULL;
}

START_TEST(a_selection_asks_and_offers_each_answer)
{
    g_autoptr(txs_study) study = import_layout(&layouts[0]);
    study->other_suspects = g_strsplit("y", " ", -1);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(check_job(study, "'type': 'select'", &error));
    txs_assert_fault(error, "group_undecided");
    g_autoptr(json_t) faults = txs_json_diagnostics(txs_error_faults(error));
    g_autoptr(json_t) expected =
        txs_test_json("[{'field': 'group', 'value': 'x'}, {'field': 'group', 'value': 'y'}, "
                      "{'field': 'group', 'value': null}]");
    ck_assert(json_equal(json_object_get(json_array_get(faults, 0), "remedies"), expected));
}
END_TEST

START_TEST(jobs_inherit_the_design)
{
    static const char *const jobs[] = {"'type': 'select'", "'type': 'sensitivity'"};
    layout ponds = layouts[0];
    ponds.spec = "'columns': {'group': 'x'}, 'randomised': true";
    g_autoptr(txs_study) study = import_layout(&ponds);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) spec = check_job(study, jobs[_i], &error);
    txs_assert_ok(spec != NULL, error);
    ck_assert_pstr_eq(txs_json_get_text(spec, "group"), "x");
    ck_assert(json_is_true(json_object_get(spec, "randomised")));
    g_autofree char *own = g_strconcat(jobs[_i], ", 'randomised': false, 'group': null", NULL);
    g_autoptr(json_t) overruled = check_job(study, own, &error);
    ck_assert(json_is_null(json_object_get(overruled, "group")));
    ck_assert(json_is_false(json_object_get(overruled, "randomised")));
}
END_TEST

START_TEST(one_subjects_sites_are_a_group_even_if_its_cage_is_none)
{
    g_autoptr(txs_study) study = txs_must_import(&(txs_case){
        .abundance = "id,t1,t2\na,9,5\nb,8,4\nc,7,3\nd,6,9\ne,5,8\nf,4,7\n",
        .samples = "id,mouse,day,drug,prep,cage\na,m1,0,0,DNA,c1\nb,m1,0,0,RNA,c1\n"
                   "c,m1,7,1,DNA,c1\nd,m2,0,0,RNA,c1\ne,m3,0,0,DNA,c2\nf,m4,0,0,RNA,c2\n",
        .spec = "'interventions': ['drug'], 'columns': {'site': 'prep', 'subject': 'mouse'}"});
    ck_assert_pstr_eq(study->suspected_group, "cage");
    g_autoptr(json_t) spec = txs_test_members("'group': null");
    g_autoptr(GError) error = NULL;
    ck_assert_str_eq(txs_group_read(spec, study, &error)->name, "mouse");
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, structure_decides_what_is_a_group, 0, G_N_ELEMENTS(layouts));
    tcase_add_test(cases, ages_are_seldom_taken_for_groups);
    tcase_add_test(cases, a_selection_asks_and_offers_each_answer);
    tcase_add_loop_test(cases, jobs_inherit_the_design, 0, 2);
    tcase_add_test(cases, one_subjects_sites_are_a_group_even_if_its_cage_is_none);
}
