/* Weighted UniFrac and PERMANOVA on 800 samples and 5,000 tips, and the growth of the whole job.
 * Fails if it misses a target. */
#include "core/community/plan.h"
#include "tests/bench/unit.h"
#include "tests/support/host.h"
#include "tests/support/trees.h"
#include "tests/support/trials.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    REPEATS = 3
};

typedef struct {
    size_t subjects;
    size_t visits;
    size_t taxa;
    double reads_per_taxon;
} shape;

static txs_study *draw(shape size)
{
    txs_trial_settings settings = txs_trial_defaults();
    settings.taxa = size.taxa;
    settings.min_depth = size.reads_per_taxon * (double)size.taxa;
    settings.max_depth = 2 * settings.min_depth;
    g_autoptr(GString) visits = g_string_new("0");
    for (size_t v = 1; v < size.visits; v++) {
        g_string_append_printf(visits, " %zu", 7 * v);
    }
    txs_study *study =
        txs_test_arms(settings, (txs_arm[]){{size.subjects / 2, visits->str, {{0, INFINITY, 1, 0}}},
                                            {size.subjects / 2, visits->str, TXS_UNTREATED},
                                            {0}});
    study->tree = txs_test_tree(size.taxa, false, 1);
    return study;
}

static bool report(const char *what, double value, double target)
{
    printf("| %s | %.3g | %g%s |\n", what, value, target, value <= target ? "" : " MISSED");
    return value <= target;
}

/* The distances' time includes summing the samples up the tree, and PERMANOVA's all that follows
 * the distances. */
static bool time_one_visit(double reads_per_taxon, double unit)
{
    g_autoptr(txs_study) study = draw((shape){800, 2, 5000, reads_per_taxon});
    g_auto(txs_question) question = txs_question_as_given(study, 0);
    txs_prepare_options options = txs_prepare_defaults();
    txs_control control = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(txs_community_plan) plan =
        txs_community_plan_new((txs_analysis_options){.study = study, &options, &question},
                               txs_distance_find("weighted_unifrac"), 999, control, NULL, &error);
    g_assert_no_error(error);
    const txs_design *design = plan->analysis->design;
    g_autoptr(GArray) weights =
        txs_visit_weights(&g_array_index(plan->visits, txs_visit, 1), design);
    double best[2] = {INFINITY, INFINITY};
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double start = txs_processor_time();
        g_auto(txs_unit_contrast) contrast =
            txs_unit_contrast_of(design, &plan->evened, weights, TXS_ALLOW_LAYOUT, control, &error);
        g_auto(txs_references) references = txs_references_of(&contrast, 1, false, 999);
        double arranged = txs_processor_time();
        g_autofree double *distances = txs_distances_in(&contrast, plan->space, control, &error);
        double measured = txs_processor_time();
        txs_separation separation;
        txs_permanova(&separation, &contrast, &references, distances, control, &error);
        g_assert(error == NULL && contrast.weights->len == 800 && separation.p > 0);
        best[0] = MIN(best[0], measured - arranged);
        best[1] = MIN(best[1], txs_processor_time() - measured + arranged - start);
    }
    size_t held = 0;
    for (size_t i = 0; i < study->num_samples; i++) {
        held += plan->evened.shares[i].count;
    }
    g_autofree char *what =
        g_strdup_printf("weighted UniFrac, %.0f%% of the tips in a sample, units",
                        100.0 * (double)held / 1600 / 5000);
    bool met = report(what, best[0] / unit, 25);
    return report("PERMANOVA, 999 permutations, units", best[1] / unit, 3) && met;
}

static double seconds_for(shape size)
{
    g_autoptr(txs_study) study = draw(size);
    txs_host host = txs_test_host(study);
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        g_autoptr(json_t) spec = txs_test_members(
            "'type': 'community', 'dataset': 'study', 'distance': 'weighted_unifrac'");
        g_autoptr(GError) error = NULL;
        double start = txs_processor_time();
        txs_job_run_to_text(spec, &host, &error);
        g_assert_no_error(error);
        best = MIN(best, txs_processor_time() - start);
    }
    return best;
}

int main(void)
{
    txs_numeric_init();
    double unit = txs_benchmark_unit();
    printf("One unit is %.1f ms.\n\n| | Result | Target |\n| --- | --- | --- |\n", 1000 * unit);
    bool met = time_one_visit(0.3, unit);
    met &= time_one_visit(100, unit);
    double usual = seconds_for((shape){60, 6, 500, 20});
    printf("| the job on 60 subjects, 6 visits and 500 tips, units | %.3g | |\n", usual / unit);
    double many = seconds_for((shape){600, 6, 500, 20});
    met &= report("ten times the subjects", many / usual, 15);
    met &= report("ten times those again", seconds_for((shape){6000, 6, 500, 20}) / many, 15);
    met &= report("ten times the visits", seconds_for((shape){60, 60, 500, 20}) / usual, 15);
    met &= report("ten times the taxa", seconds_for((shape){60, 6, 5000, 20}) / usual, 15);
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
