#include "core/network/network.h"

#include "core/base/numeric.h"
#include "core/network/chance.h"
#include "core/network/target.h"
#include "core/select/multiplicity.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum {
    TARGETS_PER_TASK = 10,
    ROUNDS = 3,
    LEARNING_SWEEPS = 10,
};

static const double least_density = 0.005;
static const double most_density = 0.3;
static const double delay_margin = 1.2;
/* A pair's variance inflation by clustering is shrunk towards that of all pairs, by this many
 * degrees of freedom per unit. The test has these and the pair's own. */
static const double pooled_df = 4;
/* The share of the error rate that is spread over all pairs, whatever their hints. */
static const double even_share = 0.05;
/* Without any link, Benjamini and Hochberg's rule errs at exactly its rate, which leaves no margin
 * for hidden confounders. So no q-value is under this multiple of the smallest one. */
static const double opening_margin = 2;

typedef struct {
    const txs_background *background;
    double *chances;     /* [target][source] */
    double *innovations; /* [target][interval] */
} learning;

static bool learn_target(void *data, size_t taxon, GError **error G_GNUC_UNUSED)
{
    learning *work = data;
    const txs_intervals *intervals = work->background->intervals;
    g_auto(txs_target) target = txs_target_of(work->background, taxon);
    g_autofree double *strengths = txs_zeros(intervals->num_taxa);
    txs_target_sample(&target, NULL, LEARNING_SWEEPS, work->chances + taxon * intervals->num_taxa,
                      strengths);
    txs_target_innovations(&target, strengths, work->innovations + taxon * intervals->count);
    return true;
}

/* Fits every target, and writes the share of the pairs that seem linked. */
static bool fit_targets(learning *work, txs_control control, double *density, GError **error)
{
    size_t taxa = work->background->intervals->num_taxa;
    bool done = txs_parallel_for(control, taxa, learn_target, work, error);
    *density = CLAMP(txs_mean(work->chances, taxa * taxa), least_density, most_density);
    return done;
}

/* Refines the background in rounds. Sources are then tried as delayed, and stay so if that shows
 * clearly more links. */
static bool learn_background(txs_background *background, txs_control control, GError **error)
{
    size_t taxa = background->intervals->num_taxa;
    g_autofree double *chances = txs_zeros(taxa * taxa);
    g_autofree double *innovations = txs_zeros(taxa * background->intervals->count);
    learning work = {background, chances, innovations};
    for (size_t round = 0; round <= ROUNDS; round++) {
        double density = 0;
        background->delayed = round == ROUNDS;
        if (!fit_targets(&work, control, &density, error)) {
            return false;
        }
        if (background->delayed && density < delay_margin * background->density) {
            background->delayed = false;
            break;
        }
        txs_background_refine(background, innovations);
        background->density = density;
    }
    return true;
}

txs_network *txs_network_plan(txs_network_options options, txs_control control, GPtrArray *notices,
                              GError **error)
{
    txs_control part = txs_control_part(control, 1.0 / (2 + ROUNDS));
    g_autoptr(txs_network) network = g_new0(txs_network, 1);
    network->support = txs_link_support_new(options, part, notices, error);
    if (network->support == NULL ||
        !txs_obey_findings(network->support->findings, TXS_BLOCKS_SELECTION, notices, error)) {
        return NULL;
    }
    network->background = txs_background_of(&network->support->intervals);
    return learn_background(&network->background, part, error) ? g_steal_pointer(&network) : NULL;
}

void txs_network_free(txs_network *network)
{
    txs_background_clear(&network->background);
    g_clear_pointer(&network->support, txs_link_support_free);
    g_free(network);
}

size_t txs_network_num_tasks(const txs_network *network)
{
    return (network->support->num_linked + TARGETS_PER_TASK - 1) / TARGETS_PER_TASK;
}

static size_t count_targets(const txs_network *network, size_t task)
{
    return MIN(TARGETS_PER_TASK, network->support->num_linked - task * TARGETS_PER_TASK);
}

static size_t output_bytes(const txs_network *network, size_t task)
{
    return count_targets(network, task) * network->support->taxa->len * sizeof(txs_link_evidence);
}

typedef struct {
    const txs_background *background;
    size_t first;
    txs_link_evidence *evidence; /* [target - first][source] */
    txs_control control;
} weighing;

static bool weigh_target(void *data, size_t index, GError **error)
{
    weighing *work = data;
    return txs_weigh_sources(work->background, work->first + index,
                             work->evidence + index * work->background->intervals->num_taxa,
                             work->control, error);
}

GBytes *txs_network_run_task(const txs_network *network, size_t task, txs_control control,
                             GError **error)
{
    g_autofree txs_link_evidence *evidence = g_malloc(output_bytes(network, task));
    weighing work = {&network->background, task * TARGETS_PER_TASK, evidence, control};
    return txs_parallel_for(control, count_targets(network, task), weigh_target, &work, error)
               ? g_bytes_new_take(g_steal_pointer(&evidence), output_bytes(network, task))
               : NULL;
}

/* The tasks' evidence, [linked target][source], in a new list. */
static GArray *gather(const txs_network *network, GBytes *const *outputs, GError **error)
{
    g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(txs_link_evidence));
    for (size_t task = 0; task < txs_network_num_tasks(network); task++) {
        size_t bytes = 0;
        const void *data = g_bytes_get_data(outputs[task], &bytes);
        if (bytes != output_bytes(network, task)) {
            txs_fail(error, TXS_ERROR_CORRUPT, "The output of task %zu is damaged.", task);
            return NULL;
        }
        g_array_append_vals(evidence, data, (guint)(bytes / sizeof(txs_link_evidence)));
    }
    return g_steal_pointer(&evidence);
}

static double pooled_inflation(const GArray *evidence)
{
    double sum = 0;
    double df = 0;
    for (size_t k = 0; k < evidence->len; k++) {
        const txs_link_evidence *own = &g_array_index(evidence, txs_link_evidence, k);
        sum += own->unit_df * own->inflation;
        df += own->unit_df;
    }
    return sum / df;
}

static txs_link test_link(const txs_network *network, size_t source, size_t target,
                          const txs_pair *pair, double pooled)
{
    const txs_link_evidence *own = pair->evidence;
    const txs_link_support *support = network->support;
    double borrowed = pooled_df * (double)support->intervals.num_units;
    double df = borrowed + own->unit_df;
    double inflation = (borrowed * pooled + own->unit_df * own->inflation) / df;
    double se = MAX(sqrt(own->variance * MAX(inflation, 1) * (1 + pair->bias * pair->bias)),
                    TXS_LEAST_LINK_ERROR);
    bool tested = !isnan(own->slope);
    return (txs_link){.source = g_array_index(support->taxa, size_t, source),
                      .target = g_array_index(support->taxa, size_t, target),
                      .effect = own->slope * support->intervals.pace,
                      .se = tested ? se * support->intervals.pace : NAN,
                      .p = tested ? 2 * gsl_cdf_tdist_Q(fabs(own->slope) / se, df) : NAN};
}

/* Benjamini and Hochberg's rule, with weights that average 1 where there is no link: a pair's hint
 * counts twice if its sign is the test's, and otherwise not at all. */
static void add_q_values(GArray *links, const txs_pair *pairs)
{
    double mean_hint = 0;
    for (size_t k = 0; k < links->len; k++) {
        mean_hint += fabs(pairs[k].evidence->hint) / links->len;
    }
    g_autofree double *weighted = txs_zeros(links->len);
    for (size_t k = 0; k < links->len; k++) {
        const txs_link *link = &g_array_index(links, txs_link, k);
        double hint = pairs[k].evidence->hint;
        double hinted = hint * link->effect > 0 ? 2 * fabs(hint) / mean_hint : 0;
        weighted[k] = link->chance >= TXS_LEAST_LINK_CHANCE && link->direction * link->effect > 0
                          ? link->p / (even_share + (1 - even_share) * hinted)
                          : 1;
    }
    g_autofree double *q_values = txs_zeros(links->len);
    txs_q_values(weighted, links->len, q_values);
    double opening = MIN(opening_margin * txs_simes(weighted, links->len), 1);
    for (size_t k = 0; k < links->len; k++) {
        txs_link *link = &g_array_index(links, txs_link, k);
        link->q = isnan(link->p) ? NAN : MAX(q_values[k], opening);
    }
}

static void add_chances(GArray *links, const txs_background *background, const txs_pair *pairs)
{
    g_autofree double *chances = txs_zeros(links->len);
    txs_link_chances(background, pairs, links->len, chances);
    for (size_t k = 0; k < links->len; k++) {
        txs_link *link = &g_array_index(links, txs_link, k);
        link->chance = fabs(chances[k]);
        link->direction = chances[k] < 0 ? -1 : 1;
    }
}

static int likelier_first(const void *left, const void *right)
{
    const txs_link *one = left;
    const txs_link *other = right;
    double ahead = one->chance != other->chance ? one->chance - other->chance
                                                : fmin(other->p, 1) - fmin(one->p, 1);
    return (ahead < 0) - (ahead > 0);
}

GArray *txs_network_merge(const txs_network *network, GBytes *const *outputs, GError **error)
{
    g_autoptr(GArray) evidence = gather(network, outputs, error);
    if (evidence == NULL) {
        return NULL;
    }
    size_t linked = network->support->num_linked;
    double pooled = pooled_inflation(evidence);
    GArray *links = g_array_new(FALSE, FALSE, sizeof(txs_link));
    g_autofree txs_pair *pairs = g_new0(txs_pair, (linked * linked));
    for (size_t pair = 0; pair < linked * linked; pair++) {
        size_t target = pair / linked;
        size_t source = pair % linked;
        const txs_link_evidence *own = &g_array_index(
            evidence, txs_link_evidence, (target * network->support->taxa->len + source));
        if (source != target) {
            txs_pair *weighed = &pairs[links->len];
            *weighed =
                (txs_pair){own, txs_background_bias(&network->background, source, target), 0};
            txs_link link = test_link(network, source, target, weighed, pooled);
            weighed->z = isnan(link.p) ? 0 : link.effect / link.se;
            g_array_append_val(links, link);
        }
    }
    add_chances(links, &network->background, pairs);
    add_q_values(links, pairs);
    g_array_sort(links, likelier_first);
    return links;
}
