/* Whichever checkpoint a cancellation meets, the work ends there: with that error, with no result,
 * and, as the sanitizers check, with nothing leaked. */
#include "api/datasets/datasets.h"
#include "tests/api/assess/jobs.h"
#include "tests/support/host.h"
#include "tests/support/measured.h"

#include <math.h>

#include <limits.h>

#define ON "'dataset': 'study'"
#define BOOSTED(learner) "'model': {'learner': '" learner "', 'settings': {'rounds': 2}}"
#define SCENARIOS                                                                                  \
    "'scenarios': [{'name': 'off'}, {'name': 'on', 'interventions': {'treatment': 1}}]"
#define TRIAL                                                                                      \
    "'type': 'simulate', 'preset': 'trial', 'taxa': 6, 'responders': 2, 'subjects': 12, "          \
    "'controls': 6"
#define ECOSYSTEM "'type': 'simulate_network', 'taxa': 6, 'subjects': 6, 'visits': 20"

enum {
    /* The first ones are all tried, since each is of another kind. */
    FIRST_MOMENTS = 12,
    LATER_MOMENTS = 12,
    /* Each loop around the checkpoint may ask once more as it ends. */
    MOST_CHECKPOINTS_AFTER = 3,
};

static bool review_design(const txs_study *study, json_t *request, txs_writer *writer,
                          GError **error)
{
    g_autoptr(json_t) reply = txs_dataset_design(study, request, writer->control, error);
    return reply != NULL;
}

static const struct {
    const char *world;
    const char *members;
    txs_test_view *view; /* or NULL for a job */
} works[] = {
    {TRIAL, "'type': 'select', " ON, NULL},
    {TRIAL, "'type': 'select', 'splits': 2, " BOOSTED("boosted_linear") ", " ON, NULL},
    {TRIAL, "'type': 'fit', " BOOSTED("boosted_trees") ", " ON, NULL},
    {TRIAL, "'type': 'community', " ON, NULL},
    {TRIAL, "'type': 'host', " ON, NULL},
    {TRIAL, "'type': 'compare', 'splits': 2, " ON, NULL},
    {TRIAL, "'type': 'sensitivity', 'vary': {'min_prevalence': [0.2]}, " ON, NULL},
    {TRIAL, "'type': 'forecast', 'fit': {" ON "}", NULL},
    {TRIAL, "'type': 'counterfactual', 'fit': {" ON "}, " SCENARIOS, NULL},
    {TRIAL, "'type': 'evaluate', 'folds': 2, " ON, NULL},
    {TRIAL, "'type': 'power', 'pilot': 'study', 'subjects': [8], 'responders': 2, 'repeats': 2",
     NULL},
    {TRIAL, TRIAL, NULL},
    {ECOSYSTEM, ECOSYSTEM, NULL},
    {ECOSYSTEM, "'type': 'network', " ON, NULL},
    {ECOSYSTEM, NULL, review_design},
    {TRIAL, NULL, review_design},
    {TRIAL, NULL, txs_dataset_series},
    {TRIAL, NULL, txs_dataset_table},
};

static bool count_down(void *left)
{
    return (*(int *)left)-- > 0;
}

/* `left` is the number of checkpoints to pass, and goes down with each that is met. */
static bool try_work(int row, const txs_study *study, int *left, GError **error)
{
    txs_control control = {.checkpoint = count_down};
    control.context = left;
    g_autoptr(json_t) request = txs_test_members(works[row].members);
    if (works[row].view != NULL) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_auto(txs_writer) writer = txs_writer_to_string(text);
        writer.control = control;
        return works[row].view(study, request, &writer, error) && txs_writer_finish(&writer, error);
    }
    txs_host host = txs_test_host(study);
    g_auto(txs_output) output = {0};
    return txs_job_run(request, &host, control, &output, error);
}

START_TEST(work_ends_at_the_checkpoint_that_a_cancellation_meets)
{
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) world = txs_test_job(NULL, "%s", works[_i].world);
    txs_measurements *table = txs_test_measure(world.study, TXS_MEASURED_BY_SAMPLE, NULL, "a b");
    txs_test_add_noise(table, 1, 1);
    table->columns->values[0] = NAN;
    int left = INT_MAX;
    txs_assert_ok(try_work(_i, world.study, &left, &error), error);
    int total = INT_MAX - left;
    ck_assert_int_gt(total, 0);
    for (int moment = 0; moment < total;
         moment += moment < FIRST_MOMENTS ? 1 : 1 + total / LATER_MOMENTS) {
        left = moment;
        ck_assert_msg(!try_work(_i, world.study, &left, &error), "it went on at %d", moment);
        ck_assert_msg(g_error_matches(error, TXS_ERROR, TXS_ERROR_CANCELLED), "at %d: %s", moment,
                      error->message);
        ck_assert_int_le(-1 - left, MOST_CHECKPOINTS_AFTER);
        g_clear_error(&error);
    }
}
END_TEST

void txs_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, work_ends_at_the_checkpoint_that_a_cancellation_meets, 0,
                        G_N_ELEMENTS(works));
}
