/* The power job: simulates a planned trial, and selects in each. A task is a range of repeats at
 * one size. Repeat r has the same world at every size, which keeps the curve smooth. */
#include "api/analysis/training.h"
#include "api/assess/power_spec.h"
#include "api/assess/power_words.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/base/record.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    MOST_SIZES = 20,
    REPEATS_PER_QUICK_TASK = 10,
    MOST_SUBJECTS = 2000, /* as in the schema */
};

static const char record_kind[] = "repeats";
static const double longest_extrapolation = 2;

/* What one repeat gave. */
enum {
    POWER,
    FALSE_SHARE,
    SELECTED,
    REFUSED,
    NUM_MEASURES,
};

typedef struct {
    const json_t *spec;
    txs_planned_study planned;
    txs_pilot *pilot;
    size_t num_sizes;
    txs_arm_sizes sizes[MOST_SIZES]; /* ascending */
    size_t repeats;
    size_t repeats_per_task;
    size_t tasks_per_size;
} power_plan;

/* Sizes that come to the same whole cages count once. */
static size_t read_sizes(const json_t *spec, const txs_planned_study *planned, txs_arm_sizes *sizes)
{
    const json_t *list = json_object_get(spec, "subjects");
    double asked[MOST_SIZES];
    g_assert(json_array_size(list) <= MOST_SIZES);
    for (size_t i = 0; i < json_array_size(list); i++) {
        asked[i] = json_number_value(json_array_get(list, i));
    }
    txs_sort(asked, json_array_size(list));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        sizes[count] = txs_planned_arms(planned, (size_t)asked[i]);
        count += count == 0 || sizes[count].subjects > sizes[count - 1].subjects;
    }
    return count;
}

static void free_plan(void *data)
{
    power_plan *plan = data;
    g_clear_pointer(&plan->pilot, txs_pilot_free);
    g_free(plan);
}

static size_t most_taxa(const json_t *spec)
{
    size_t asked = txs_json_get_size(spec, "taxa");
    return asked > 0 ? asked : SIZE_MAX;
}

static void *make_plan(const json_t *spec, const txs_host *host, txs_control control,
                       size_t *num_tasks, GError **error)
{
    power_plan *plan = g_new(power_plan, 1);
    *plan = (power_plan){.spec = spec,
                         .planned = txs_power_spec_read(spec),
                         .repeats = txs_json_get_size(spec, "repeats")};
    g_autoptr(txs_study) study = txs_power_spec_open_pilot(spec, host, error);
    if (study != NULL) {
        plan->pilot =
            txs_pilot_measure(study, txs_power_spec_rank(spec), most_taxa(spec), control, error);
    }
    if (*error != NULL || !txs_power_spec_choose_taxa(&plan->planned, spec, plan->pilot, error)) {
        free_plan(plan);
        return NULL;
    }
    plan->num_sizes = read_sizes(spec, &plan->planned, plan->sizes);
    plan->repeats_per_task =
        plan->planned.model.learner->adds_to_curves ? 1 : REPEATS_PER_QUICK_TASK;
    plan->tasks_per_size = (plan->repeats - 1) / plan->repeats_per_task + 1;
    *num_tasks = plan->num_sizes * plan->tasks_per_size;
    return plan;
}

static txs_cost repeat_cost(const txs_planned_study *planned, size_t subjects, size_t taxa)
{
    const double bytes_per_value = 20; /* the study, and its logs while it is drawn */
    const double operations_per_value = 6000;
    txs_setup setup = {.model = planned->model};
    size_t rows = subjects * planned->num_visits;
    txs_shape shape = {rows, subjects, taxa,
                       1,    0,        txs_further_drift_knots(rows, planned->num_visits)};
    txs_cost cost =
        txs_analysis_cost(&setup, shape, (double)(taxa * planned->num_visits), planned->splits);
    cost.bytes += bytes_per_value * (double)(shape.rows * taxa);
    cost.operations += operations_per_value * (double)(shape.rows * taxa);
    return cost;
}

static bool check(json_t *spec, const txs_host *host, txs_cost *cost, GError **error)
{
    g_autoptr(txs_study) study = txs_power_spec_open_pilot(spec, host, error);
    if (*error != NULL || !txs_power_spec_check(spec, study, error)) {
        return false;
    }
    txs_planned_study planned = txs_power_spec_read(spec);
    size_t taxa = most_taxa(spec);
    double profile_bytes = 0;
    if (study != NULL) {
        txs_setup setup = {
            .study = study, .prepare = txs_prepare_defaults(), .model = planned.model};
        setup.prepare.rank = txs_power_spec_rank(spec);
        txs_shape shape = txs_setup_shape(&setup);
        *cost = txs_analysis_cost(&setup, shape, 0, 0);
        taxa = MIN(taxa, shape.taxa);
        profile_bytes = (double)(taxa * TXS_PROFILE_QUANTILES * sizeof(double));
    }
    txs_arm_sizes sizes[MOST_SIZES];
    size_t count = *error == NULL ? read_sizes(spec, &planned, sizes) : 0;
    for (size_t i = 0; i < count; i++) {
        txs_cost one = repeat_cost(&planned, sizes[i].subjects, taxa);
        cost->bytes = fmax(cost->bytes, one.bytes);
        cost->operations += one.operations * txs_json_get_number(spec, "repeats");
    }
    cost->bytes += profile_bytes;
    return *error == NULL;
}

static size_t repeats_in(const power_plan *plan, size_t task)
{
    size_t first = task % plan->tasks_per_size * plan->repeats_per_task;
    return MIN(plan->repeats_per_task, plan->repeats - first);
}

static GBytes *run_task(const void *data, size_t task, txs_control control, GError **error)
{
    const power_plan *plan = data;
    txs_arm_sizes arms = plan->sizes[task / plan->tasks_per_size];
    size_t first = task % plan->tasks_per_size * plan->repeats_per_task;
    size_t count = repeats_in(plan, task);
    double measures[REPEATS_PER_QUICK_TASK][NUM_MEASURES] = {0};
    g_autofree char *reason = NULL;
    for (size_t r = 0; r < count; r++) {
        uint64_t seed =
            txs_random_derive(txs_json_get_size(plan->spec, "seed"), "power", first + r);
        txs_yield found = {0};
        measures[r][REFUSED] =
            !txs_power_repeat(&plan->planned, arms, seed,
                              txs_control_part(control, 1 / (double)count), &found, error);
        if (*error != NULL && !txs_take_refusal(error, &reason)) {
            return NULL;
        }
        measures[r][POWER] = found.power;
        measures[r][FALSE_SHARE] = found.false_share;
        measures[r][SELECTED] = found.selected;
    }
    GVariantDict *record = txs_record_new(record_kind, 1);
    txs_record_put_numbers(record, "measures", &measures[0][0], count * NUM_MEASURES);
    txs_record_put_text(record, "reason", reason);
    return txs_record_finish(record);
}

/* Returns [repeat][measure] for one size, and adds a notice if select refused any. */
static GArray *gather(const power_plan *plan, size_t size, GBytes *const *task_outputs,
                      GPtrArray *notices, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(double));
    bool explained = false;
    for (size_t task = size * plan->tasks_per_size; task < (size + 1) * plan->tasks_per_size;
         task++) {
        g_auto(txs_reader) reader = {0};
        if (!txs_reader_open(&reader, task_outputs[task], record_kind, 1, error)) {
            return NULL;
        }
        size_t count = repeats_in(plan, task) * NUM_MEASURES;
        g_autofree double *measures = txs_reader_numbers(&reader, "measures", count);
        g_autofree char *reason = txs_reader_optional_text(&reader, "reason");
        if (!txs_reader_check(&reader, error)) {
            return NULL;
        }
        g_array_append_vals(all, measures, (guint)count);
        if (reason != NULL && !explained) {
            txs_warn(notices, "design_refused", "With %zu subjects: %s", plan->sizes[size].subjects,
                     reason);
            explained = true;
        }
    }
    return g_steal_pointer(&all);
}

static json_t *curve_point(const power_plan *plan, size_t size, const double *measures)
{
    size_t subjects = plan->sizes[size].subjects;
    size_t controls = plan->planned.layout == TXS_PARALLEL ? plan->sizes[size].second_arm : 0;
    double repeats = (double)plan->repeats;
    double means[NUM_MEASURES];
    double errors[NUM_MEASURES];
    for (size_t k = 0; k < NUM_MEASURES; k++) {
        means[k] = gsl_stats_mean(measures + k, NUM_MEASURES, plan->repeats);
        errors[k] = gsl_stats_sd(measures + k, NUM_MEASURES, plan->repeats) / sqrt(repeats);
    }
    return json_pack("{s:i, s:i, s:i, s:i, s:i, s:f, s:f, s:f, s:f, s:f}", "subjects",
                     (int)subjects, "treated", (int)(subjects - controls), "controls",
                     (int)controls, "repeats", (int)plan->repeats, "refused",
                     (int)lround(means[REFUSED] * repeats), "power", means[POWER], "power_se",
                     errors[POWER], "fdr", means[FALSE_SHARE], "fdr_se", errors[FALSE_SHARE],
                     "selected", means[SELECTED]);
}

static void warn(const txs_planned_study *planned, GPtrArray *notices)
{
    if (planned->layout == TXS_SINGLE_ARM) {
        txs_warn(notices, "confounded_with_time",
                 "Without a control arm, a study cannot tell the treatment from the passing "
                 "of time. Plan it with some drift to see what that costs.");
    }
    const txs_pilot *pilot = planned->pilot;
    double span = planned->visits[planned->num_visits - 1] - planned->visits[0];
    if (pilot != NULL && span > longest_extrapolation * pilot->span) {
        txs_warn(notices, "beyond_pilot",
                 "The study lasts %g in the pilot's unit of time, and the pilot followed its "
                 "subjects for %g. Check the unit: taxa may vary more over the longer time, "
                 "and power be lower.",
                 span, pilot->span);
    }
}

static void offer_larger_sizes(const json_t *curve, double target, GPtrArray *notices)
{
    static const double factors[] = {1.5, 2, 3, 4, 8};
    const json_t *largest = json_array_get(curve, json_array_size(curve) - 1);
    double size = txs_json_get_number(largest, "subjects");
    if (txs_json_get_number(largest, "power") >= target || size >= MOST_SUBJECTS) {
        return;
    }
    GVariantBuilder sizes = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("ad"));
    double last = size;
    for (size_t k = 0; k < G_N_ELEMENTS(factors) && last < MOST_SUBJECTS; k++) {
        last = MIN(round(factors[k] * size), MOST_SUBJECTS);
        g_variant_builder_add(&sizes, "d", last);
    }
    txs_recommend(txs_diagnose(notices, TXS_WARNING, TXS_FIELD("subjects"), "sizes_too_small",
                               "Even the largest size tried falls short of the target power."),
                  "subjects", g_variant_builder_end(&sizes));
}

static json_t *pilot_json(const txs_pilot *pilot)
{
    return json_pack("{s:o, s:o, s:o, s:f, s:f, s:f, s:o}", "subjects",
                     txs_json_size(pilot->subjects), "samples", txs_json_size(pilot->samples),
                     "taxa", txs_json_size(pilot->taxa), "zeros", pilot->zeros, "within_sd",
                     pilot->within_sd, "between_sd", pilot->between_sd, "depth",
                     txs_json_number(pilot->depth));
}

static json_t *planned_json(const txs_planned_study *planned)
{
    json_t *courses = json_array();
    for (size_t k = 0; k < (planned->layout == TXS_CROSSOVER ? 2U : 1U); k++) {
        json_array_append_new(courses, json_pack("{s:f, s:f}", "from", planned->courses[k].start,
                                                 "to", planned->courses[k].end));
    }
    return json_pack("{s:o, s:o, s:[f, f], s:o, s:o*}", "times",
                     txs_json_numbers(planned->visits, planned->num_visits), "courses", courses,
                     "fold_change", exp(planned->log_folds[0]), exp(planned->log_folds[1]),
                     "responders", txs_json_size(planned->responders), "pilot",
                     planned->pilot != NULL ? pilot_json(planned->pilot) : NULL);
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control G_GNUC_UNUSED,
                  txs_output *output, GError **error)
{
    const power_plan *plan = data;
    g_autoptr(GPtrArray) notices = txs_diagnostics_new();
    g_autoptr(json_t) curve = json_array();
    for (size_t size = 0; size < plan->num_sizes; size++) {
        g_autoptr(GArray) measures = gather(plan, size, task_outputs, notices, error);
        if (measures == NULL) {
            return false;
        }
        json_array_append_new(curve, curve_point(plan, size, (const double *)measures->data));
    }
    warn(&plan->planned, notices);
    double target = txs_json_get_number(plan->spec, "target_power");
    offer_larger_sizes(curve, target, notices);
    output->result = json_pack(
        "{s:s, s:o, s:f, s:f, s:O}", "scale", "log", "notices", txs_json_diagnostics(notices),
        "fdr", txs_json_get_number(plan->spec, "fdr"), "target_power", target, "curve", curve);
    json_object_update_new(output->result, planned_json(&plan->planned));
    txs_power_explain(output->result, &plan->planned, plan->spec);
    return true;
}

static void table(const txs_output *output, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    txs_write_rows(writer, json_object_get(output->result, "curve"));
}

const txs_job_type txs_job_power = {
    .name = "power",
    .schema = "PowerSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = free_plan,
    .table = table,
    .other_dataset = "pilot",
};
