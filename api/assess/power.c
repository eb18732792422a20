/* The power job: simulates a planned trial, and selects in each. A task is a range of repeats at
 * one size. Repeat r has the same world at every size, which keeps the curve smooth. */
#include "core/assess/power.h"
#include "api/analysis/training.h"
#include "api/assess/world.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/base/record.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    DEFAULT_HORIZON = 4,
    MOST_SIZES = 20,
    REPEATS_PER_QUICK_TASK = 10,
};
static const char record_kind[] = "repeats";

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
    size_t num_sizes;
    double sizes[MOST_SIZES]; /* ascending */
    size_t repeats;
    size_t repeats_per_task;
    size_t tasks_per_size;
} power_plan;

static txs_simulation trial_of(const json_t *spec, size_t subjects)
{
    txs_simulation trial = txs_simulation_preset(TXS_PRESET_TRIAL);
    txs_simulation_read(&trial, spec);
    trial.subjects = subjects;
    trial.steps = txs_json_get_size(spec, "visits");
    trial.first_start = trial.last_start = txs_json_get_size(spec, "baseline_visits");
    double cages = (double)subjects / (double)trial.cage_size;
    size_t control_cages = (size_t)floor(txs_json_get_number(spec, "control_share") * cages + 1e-9);
    trial.controls = control_cages * trial.cage_size;
    return trial;
}

static void *make_plan(const json_t *spec, const txs_host *host G_GNUC_UNUSED,
                       txs_control control G_GNUC_UNUSED, size_t *num_tasks,
                       GError **error G_GNUC_UNUSED)
{
    const json_t *sizes = json_object_get(spec, "subjects");
    bool quick = !txs_model_options_read(json_object_get(spec, "model")).learner->adds_to_curves;
    power_plan *plan = g_new(power_plan, 1);
    *plan = (power_plan){.spec = spec,
                         .num_sizes = json_array_size(sizes),
                         .repeats = txs_json_get_size(spec, "repeats"),
                         .repeats_per_task = quick ? REPEATS_PER_QUICK_TASK : 1};
    g_assert(plan->num_sizes <= MOST_SIZES);
    for (size_t i = 0; i < plan->num_sizes; i++) {
        plan->sizes[i] = json_number_value(json_array_get(sizes, i));
    }
    txs_sort(plan->sizes, plan->num_sizes);
    plan->tasks_per_size = (plan->repeats - 1) / plan->repeats_per_task + 1;
    *num_tasks = plan->num_sizes * plan->tasks_per_size;
    return plan;
}

static size_t fill_in(json_t *spec, const char *name, size_t fallback)
{
    if (json_object_get(spec, name) == NULL) {
        json_object_set_new(spec, name, txs_json_size(fallback));
    }
    return txs_json_get_size(spec, name);
}

static txs_cost repeat_cost(const json_t *spec, const txs_simulation *trial)
{
    txs_setup setup = {.model = txs_model_options_read(json_object_get(spec, "model"))};
    txs_shape shape = {trial->subjects * trial->steps, trial->subjects, trial->taxa, 1, 0};
    double effects = (double)(trial->taxa * txs_json_get_size(spec, "horizon"));
    txs_cost fits = txs_analysis_cost(&setup, shape, effects, txs_json_get_size(spec, "splits"));
    txs_cost cost = txs_simulation_cost(trial);
    cost.bytes += fits.bytes;
    cost.operations += fits.operations;
    return cost;
}

static bool check(json_t *spec, const txs_host *host G_GNUC_UNUSED, txs_cost *cost, GError **error)
{
    size_t visits = txs_json_get_size(spec, "visits");
    size_t baseline = fill_in(spec, "baseline_visits", visits / 2);
    if (baseline >= visits) {
        return txs_add_fault(error, TXS_FIELD("baseline_visits"), "out_of_range",
                             "baseline_visits (%zu) must be below visits (%zu), to leave a visit "
                             "under treatment.",
                             baseline, visits);
    }
    fill_in(spec, "responders", MAX(1, txs_json_get_size(spec, "taxa") / 10));
    fill_in(spec, "horizon", MIN(visits - baseline, DEFAULT_HORIZON));
    const json_t *sizes = json_object_get(spec, "subjects");
    bool sound = txs_model_options_check(json_object_get(spec, "model"), "model", error);
    for (size_t i = 0; sound && i < json_array_size(sizes); i++) {
        txs_simulation trial = trial_of(spec, (size_t)json_number_value(json_array_get(sizes, i)));
        sound = txs_simulation_check(&trial, error);
        txs_cost one = repeat_cost(spec, &trial);
        cost->bytes = fmax(cost->bytes, one.bytes);
        cost->operations += one.operations * txs_json_get_number(spec, "repeats");
    }
    return sound;
}

static size_t repeats_in(const power_plan *plan, size_t task)
{
    size_t first = task % plan->tasks_per_size * plan->repeats_per_task;
    return MIN(plan->repeats_per_task, plan->repeats - first);
}

static GBytes *run_task(const void *data, size_t task, txs_control control, GError **error)
{
    const power_plan *plan = data;
    txs_simulation trial = trial_of(plan->spec, (size_t)plan->sizes[task / plan->tasks_per_size]);
    size_t first = task % plan->tasks_per_size * plan->repeats_per_task;
    size_t count = repeats_in(plan, task);
    double measures[REPEATS_PER_QUICK_TASK][NUM_MEASURES] = {0};
    g_autofree char *reason = NULL;
    txs_model_options model = txs_model_options_read(json_object_get(plan->spec, "model"));
    txs_planned_analysis analysis = {&model, txs_json_get_size(plan->spec, "horizon"),
                                     txs_json_get_size(plan->spec, "splits"),
                                     txs_json_get_number(plan->spec, "fdr")};
    for (size_t r = 0; r < count; r++) {
        g_autoptr(txs_world) world = txs_world_new(
            &trial, txs_random_derive(txs_json_get_size(plan->spec, "seed"), "power", first + r));
        txs_yield found = {0};
        measures[r][REFUSED] = !txs_power_repeat(
            world, analysis, txs_control_part(control, 1 / (double)count), &found, error);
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
            txs_notices_add(notices, "design_refused", "With %.0f subjects: %s", plan->sizes[size],
                            reason);
            explained = true;
        }
    }
    return g_steal_pointer(&all);
}

static json_t *curve_point(const power_plan *plan, size_t size, const double *measures)
{
    txs_simulation trial = trial_of(plan->spec, (size_t)plan->sizes[size]);
    double repeats = (double)plan->repeats;
    double means[NUM_MEASURES];
    double errors[NUM_MEASURES];
    for (size_t k = 0; k < NUM_MEASURES; k++) {
        means[k] = gsl_stats_mean(measures + k, NUM_MEASURES, plan->repeats);
        errors[k] = gsl_stats_sd(measures + k, NUM_MEASURES, plan->repeats) / sqrt(repeats);
    }
    return json_pack("{s:i, s:i, s:i, s:i, s:i, s:f, s:f, s:f, s:f, s:f}", "subjects",
                     (int)trial.subjects, "treated", (int)(trial.subjects - trial.controls),
                     "controls", (int)trial.controls, "repeats", (int)plan->repeats, "refused",
                     (int)lround(means[REFUSED] * repeats), "power", means[POWER], "power_se",
                     errors[POWER], "fdr", means[FALSE_SHARE], "fdr_se", errors[FALSE_SHARE],
                     "selected", means[SELECTED]);
}

static void conclude(json_t *result, const json_t *curve, double target)
{
    size_t count = json_array_size(curve);
    size_t enough = count;
    while (enough > 0 &&
           txs_json_get_number(json_array_get(curve, enough - 1), "power") >= target) {
        enough--;
    }
    const json_t *point = json_array_get(curve, MIN(enough, count - 1));
    g_autofree char *summary = g_strdup_printf(
        "With %zu subjects, %zu of them treated, about %.0f%% of the responding taxa are found, "
        "and "
        "%.0f%% of the findings are false. %s size tried %sreaches a power of %g.",
        txs_json_get_size(point, "subjects"), txs_json_get_size(point, "treated"),
        100 * txs_json_get_number(point, "power"), 100 * txs_json_get_number(point, "fdr"),
        enough < count ? "That is the smallest" : "No", enough < count ? "that " : "", target);
    json_object_set_new(result, "summary", json_string(summary));
    json_object_set(result, "subjects_needed",
                    enough < count ? json_object_get(point, "subjects") : json_null());
}

static bool merge(void *data, GBytes *const *task_outputs, txs_control control G_GNUC_UNUSED,
                  txs_output *output, GError **error)
{
    const power_plan *plan = data;
    g_autoptr(GPtrArray) notices = txs_notices_new();
    g_autoptr(json_t) curve = json_array();
    for (size_t size = 0; size < plan->num_sizes; size++) {
        g_autoptr(GArray) measures = gather(plan, size, task_outputs, notices, error);
        if (measures == NULL) {
            return false;
        }
        json_array_append_new(curve, curve_point(plan, size, (const double *)measures->data));
    }
    if (txs_json_get_size(json_array_get(curve, 0), "controls") == 0) {
        txs_notices_add(notices, "confounded_with_time",
                        "Without a control arm, a study cannot tell the treatment from the passing "
                        "of time. Set drift_sd above 0 to see what that costs.");
    }
    double target = txs_json_get_number(plan->spec, "target_power");
    output->result = json_pack(
        "{s:s, s:o, s:f, s:f, s:O}", "scale", "log", "notices", txs_json_notices(notices), "fdr",
        txs_json_get_number(plan->spec, "fdr"), "target_power", target, "curve", curve);
    conclude(output->result, curve, target);
    return true;
}

static void table(const json_t *result, const json_t *query G_GNUC_UNUSED, txs_writer *writer)
{
    txs_write_rows(writer, json_object_get(result, "curve"));
}

const txs_job_type txs_job_power = {
    .name = "power",
    .schema = "PowerSpec",
    .check = check,
    .plan = make_plan,
    .run_task = run_task,
    .merge = merge,
    .free_plan = g_free,
    .table = table,
};
