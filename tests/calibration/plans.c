#include "tests/calibration/plans.h"

#include "core/simulate/simulate.h"

#include <math.h>

enum {
    CAGE_SIZE = 4
};

double number_at(numbers list, size_t index)
{
    index %= list.count;
    return list.values != NULL ? list.values[index] : list.first + list.step * (double)index;
}

static double draw_from(numbers list, const gsl_rng *stream)
{
    return number_at(list, gsl_rng_uniform_int(stream, list.count));
}

/* Both ends are included. */
static double draw_day(const gsl_rng *stream, int first, int last)
{
    return floor(gsl_ran_flat(stream, first, last + 1));
}

static double visit_at(const txs_participant *subject, size_t index)
{
    return g_array_index(subject->visits, double, index);
}

static void add_visit(txs_participant *subject, double time)
{
    guint place = 0;
    while (place < subject->visits->len && visit_at(subject, place) < time) {
        place++;
    }
    if (place == subject->visits->len || visit_at(subject, place) > time) {
        g_array_insert_val(subject->visits, place, time);
    }
}

static void add_course(txs_participant *subject, size_t intervention, double start, double length,
                       double dose)
{
    txs_planned_course course = {start, start + length, dose, intervention};
    g_array_append_val(subject->courses, course);
}

static void add_planned_visits(const trial_plan *plan, size_t index, const gsl_rng *stream,
                               txs_participant *subject)
{
    bool stops = plan->controls_until != 0 && index >= plan->treated + plan->staying;
    for (size_t v = 0; v < plan->visits.count; v++) {
        double time = number_at(plan->visits, v);
        if (plan->slip > 0 && time > number_at(plan->starts, 0) + plan->slip) {
            time += draw_day(stream, -plan->slip, plan->slip) +
                    (index < plan->treated ? plan->treated_late : 0);
        }
        bool missed = v > 0 && gsl_rng_uniform(stream) < plan->missed;
        if (!missed && !(stops && time > plan->controls_until)) {
            add_visit(subject, time);
        }
    }
}

static void join_arm(const trial_plan *plan, size_t index, const gsl_rng *stream,
                     txs_participant *subject)
{
    if (index >= plan->treated && !plan->active_control) {
        return;
    }
    double start = draw_from(plan->starts, stream);
    double length = draw_from(plan->lengths, stream);
    double dose = plan->doses.count > 0 ? number_at(plan->doses, index) : 1;
    add_course(subject, index >= plan->treated, start, length, dose);
    if (plan->second_after.count > 0) {
        add_course(subject, 0, start + number_at(plan->second_after, index), length, dose);
    }
}

static void join_crossover(const trial_plan *plan, size_t index, txs_participant *subject)
{
    for (size_t period = 0; period < 2; period++) {
        size_t intervention = (index + period) % 2;
        if (intervention == 0 || plan->active_control) {
            add_course(subject, intervention, number_at(plan->starts, period),
                       number_at(plan->lengths, 0), 1);
        }
    }
}

static void join_cohort(const trial_plan *plan, const gsl_rng *stream, txs_participant *subject)
{
    add_visit(subject, 0);
    for (size_t v = 1; v < 10; v++) {
        add_visit(subject, draw_day(stream, 1, 359));
    }
    add_course(subject, 0, draw_day(stream, 90, 179), number_at(plan->lengths, 0), 1);
}

static void join_infants(const trial_plan *plan, size_t index, const gsl_rng *stream,
                         txs_participant *subject)
{
    static const double extra_visits[] = {0, 5, 10, 30};
    for (int day = 5; day < 365; day += 45) {
        add_visit(subject, draw_day(stream, day - 4, day + 4));
    }
    if (index < plan->treated) {
        double start = draw_day(stream, 20, 299);
        add_course(subject, 0, start, number_at(plan->lengths, 0), 1);
        for (size_t v = 0; v < G_N_ELEMENTS(extra_visits); v++) {
            add_visit(subject, start + extra_visits[v]);
        }
    }
}

/* A reading holds since the visit before it, and the first one since long before. */
static void add_wandering_input(const gsl_rng *stream, txs_participant *subject)
{
    double since = visit_at(subject, 0) - 100;
    double input = 1;
    for (size_t v = 0; v < subject->visits->len; v++) {
        input = (input + gsl_ran_flat(stream, 0, 2)) / 2;
        add_course(subject, 0, since, visit_at(subject, v) - since, input);
        since = visit_at(subject, v);
    }
}

static txs_participant *enrol(txs_trial *trial, const trial_plan *plan, const gsl_rng *stream)
{
    size_t index = trial->participants->len;
    txs_participant *subject = txs_trial_enrol(trial);
    add_planned_visits(plan, index, stream, subject);
    switch (plan->kind) {
    case ARMS:
        join_arm(plan, index, stream, subject);
        break;
    case CROSSOVER:
        join_crossover(plan, index, subject);
        break;
    case COHORT:
        join_cohort(plan, stream, subject);
        break;
    case INFANTS:
        join_infants(plan, index, stream, subject);
        break;
    case CONTINUOUS:
        add_wandering_input(stream, subject);
        break;
    }
    subject->offsets = g_new0(double, (subject->visits->len * trial->settings.taxa));
    return subject;
}

double planned_response(const trial_plan *plan, txs_response response, double time)
{
    txs_planned_course course = {.end = number_at(plan->lengths, 0), .dose = 1};
    bool shared_regimen = plan->second_after.count == 1;
    return txs_response_at(response, course, time) +
           (shared_regimen
                ? txs_response_at(response, course, time - number_at(plan->second_after, 0))
                : 0);
}

/* Moves a visit's taxa by `size` times a standard normal pattern. All who give the same name and
 * index get the same pattern, which leaves out all but a `share` of the taxa. */
static void push(const txs_trial *trial, txs_participant *subject, size_t visit, double size,
                 const char *name, size_t index, double share)
{
    if (size == 0) {
        return;
    }
    g_autoptr(gsl_rng) pattern = txs_random_new(trial->seed, name, index);
    for (size_t j = 0; j < trial->settings.taxa; j++) {
        double weight = size * gsl_ran_gaussian_ziggurat(pattern, 1);
        if (gsl_rng_uniform(pattern) < share) {
            subject->offsets[visit * trial->settings.taxa + j] += weight;
        }
    }
}

static bool leaves(leaving_rule rule, bool treated, double illness, const gsl_rng *stream)
{
    if (rule == TREATED_LEAVE_MORE) {
        return gsl_rng_uniform(stream) < (treated ? 0.3 : 0.05);
    }
    return illness > 0.8 && (rule == ILL_LEAVE || (rule == ILL_CONTROLS_LEAVE && !treated));
}

static void add_illness(const txs_trial *trial, const trial_plan *plan,
                        const trial_strains *strains, const gsl_rng *stream,
                        txs_participant *subject)
{
    const size_t margin = 3; /* the visits at either end at which no course starts */
    double illness = 0;
    double previous = -INFINITY;
    for (guint v = 0; v < subject->visits->len; v++) {
        double kept = exp((previous - visit_at(subject, v)) / trial->settings.memory);
        illness = kept * illness + gsl_ran_gaussian(stream, sqrt(1 - kept * kept));
        previous = visit_at(subject, v);
        push(trial, subject, v, illness, "illness", 0, 0.3);
        bool treated = subject->courses->len > 0;
        if (strains->indicated && !treated && illness > 1 && v >= margin &&
            v + margin < subject->visits->len) {
            add_course(subject, 0, previous, number_at(plan->lengths, 0), 1);
        }
        if (v > 0 && leaves(strains->leaving, treated, illness, stream)) {
            g_array_set_size(subject->visits, v);
        }
    }
}

/* Cages and drifting hosts need a plan in which everyone has every visit. */
static void add_backgrounds(const txs_trial *trial, const trial_strains *strains, size_t index,
                            const gsl_rng *stream, txs_participant *subject)
{
    size_t visits = subject->visits->len;
    double span = visit_at(subject, visits - 1) - visit_at(subject, 0);
    double days_to_mature = 120 * gsl_ran_lognormal(stream, 0, 0.3);
    for (size_t v = 0; v < visits; v++) {
        push(trial, subject, v, subject->courses->len > 0 ? strains->arm_gap : 0, "arm", 0, 1);
        push(trial, subject, v,
             strains->maturing * (0.5 - exp(-visit_at(subject, v) / days_to_mature)), "age", 0, 1);
        push(trial, subject, v, strains->cages, "cage", index / CAGE_SIZE * visits + v, 1);
        for (size_t step = 1; strains->hosts_drift > 0 && index % 2 == 1 && step <= v; step++) {
            double gap = visit_at(subject, step) - visit_at(subject, step - 1);
            push(trial, subject, v, strains->hosts_drift * sqrt(gap / span), "host", step, 1);
        }
    }
}

static void add_blocks(const txs_trial *trial, const trial_strains *strains, size_t index,
                       txs_participant *subject)
{
    size_t block = index / strains->block_run % strains->blocks;
    for (size_t v = 0; v < subject->visits->len; v++) {
        push(trial, subject, v, 1, "block", block, 1);
        push(trial, subject, v, 0.5, "block's visit", block * subject->visits->len + v, 1);
    }
}

static void add_volatility(const txs_trial *trial, const trial_strains *strains,
                           const gsl_rng *stream, txs_participant *subject)
{
    double start = g_array_index(subject->courses, txs_planned_course, 0).start;
    for (size_t v = 0; v < subject->visits->len; v++) {
        if (!strains->made_volatile || visit_at(subject, v) > start) {
            push(trial, subject, v, strains->volatility, "volatility", gsl_rng_get(stream), 1);
            push(trial, subject, v, gsl_ran_gaussian(stream, strains->swings), "swing", 0, 1);
        }
    }
}

static void add_batches(const txs_trial *trial, double size, const gsl_rng *stream,
                        txs_participant *subject, GArray *batches)
{
    for (size_t v = 0; v < subject->visits->len; v++) {
        bool exposed =
            subject->courses->len > 0 &&
            visit_at(subject, v) > g_array_index(subject->courses, txs_planned_course, 0).start;
        double batch = gsl_ran_bernoulli(stream, exposed ? 0.75 : 0.25);
        push(trial, subject, v, size * batch, "batch", 0, 0.3);
        g_array_append_val(batches, batch);
    }
}

static void align_on_course(txs_participant *subject)
{
    txs_planned_course *course = &g_array_index(subject->courses, txs_planned_course, 0);
    for (size_t v = 0; v < subject->visits->len; v++) {
        g_array_index(subject->visits, double, v) -= course->start;
    }
    course->end -= course->start;
    course->start = 0;
}

/* A column with the levels A, B and so on. It takes the values. */
static txs_covariate *new_factor(const char *name, size_t levels, double *values)
{
    txs_covariate *column = g_new(txs_covariate, 1);
    *column = (txs_covariate){g_strdup(name), NULL, g_new0(char *, levels + 1), levels};
    column->values = values;
    for (size_t level = 0; level < levels; level++) {
        column->levels[level] = g_strdup_printf("%c", (int)('A' + level));
    }
    return column;
}

/* Gives the study its one covariate, whose levels go to `run` subjects each in turn. */
static void set_covariate(txs_study *study, const char *name, size_t levels, size_t run)
{
    double *values = g_new(double, study->num_subjects);
    for (size_t i = 0; i < study->num_subjects; i++) {
        values[i] = (double)(i / run % levels);
    }
    study->covariates = new_factor(name, levels, values);
    study->num_covariates = 1;
}

txs_study *run_trial(txs_trial *trial, const trial_plan *plan, const trial_strains *strains)
{
    g_autoptr(gsl_rng) stream = txs_random_new(trial->seed, "plan", 0);
    g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < plan->subjects; i++) {
        txs_participant *subject = enrol(trial, plan, stream);
        add_backgrounds(trial, strains, i, stream, subject);
        if (strains->indicated || strains->leaving != NOBODY_LEAVES) {
            add_illness(trial, plan, strains, stream, subject);
        }
        if (strains->blocks > 0) {
            add_blocks(trial, strains, i, subject);
        }
        if (strains->volatility + strains->swings > 0 && subject->courses->len > 0) {
            add_volatility(trial, strains, stream, subject);
        }
        if (strains->batch > 0) {
            add_batches(trial, strains->batch, stream, subject, batches);
        }
        if (strains->aligned) {
            align_on_course(subject);
        }
        subject->gain =
            gsl_ran_bernoulli(stream, 1 - strains->unresponsive) / (1 - strains->unresponsive) +
            strains->interaction * (i % 2 == 1 ? 0.5 : -0.5);
    }
    txs_study *study = txs_trial_study(trial);
    if (strains->cages > 0) {
        set_covariate(study, TXS_SIMULATED_GROUP, plan->subjects / CAGE_SIZE, CAGE_SIZE);
        study->group = g_strdup(TXS_SIMULATED_GROUP);
    } else if (strains->blocks > 0) {
        set_covariate(study, TXS_SIMULATED_GROUP, strains->blocks, strains->block_run);
        study->group = g_strdup(TXS_SIMULATED_GROUP);
    } else if (strains->hosts) {
        set_covariate(study, TXS_SIMULATED_COVARIATE, 2, 1);
    }
    if (strains->batch > 0) {
        study->sample_columns = new_factor("batch", 2, g_array_steal(batches, NULL));
        study->num_sample_columns = 1;
    }
    return study;
}
