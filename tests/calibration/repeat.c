#include "tests/calibration/repeat.h"

#include "tests/calibration/truth.h"
#include "tests/support/host.h"

#include <math.h>
#include <string.h>

const double calibration_rates[NUM_RATES] = {0.05, 0.1, 0.2};

enum {
    NUM_SCORES = sizeof(repeat_scores) / sizeof(double)
};

average average_of(const double *first, size_t repeats)
{
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (size_t r = 0; r < repeats; r++) {
        double offset = first[r * NUM_SCORES] - mean;
        if (!isnan(offset)) {
            count++;
            mean += offset / count;
            squares += offset * offset * (1 - 1 / count);
        }
    }
    return (average){count > 0 ? mean : NAN, count > 1 ? sqrt(squares / (count - 1) / count) : 0};
}

/* A result, set beside the truth that it claims. */
typedef struct {
    const calibration_world *world;
    const known_study *known;
    const json_t *result;
    const double *truth; /* [time][taxon]; NULL if nothing has an effect */
    bool of_shares;
    bool unanchored; /* against the typical taxon, where most taxa moved: no truth is defined */
    bool excused;    /* it claims no cause in a misleading design, or owns to being unanchored */
} hearing;

static hearing open_hearing(const calibration_world *world, const known_study *known,
                            const json_t *result)
{
    const json_t *claim = json_object_get(result, "claim");
    hearing heard = {world, known, result, known->effects};
    heard.excused = world->claim == MAY_DECLINE && json_is_false(json_object_get(claim, "causal"));
    if (world->compositional) {
        heard.of_shares = g_strcmp0(txs_json_get_text(result, "reference"), "total") == 0;
        heard.truth = heard.of_shares ? known->share_effects : known->effects;
        heard.unanchored =
            !heard.of_shares && 2 * world->community.responders[0] > known->study->num_taxa;
        heard.excused |= heard.unanchored && json_is_true(json_object_get(claim, "relative"));
    }
    return heard;
}

/* Which of the judged times a row's lag and time stand for, or -1. */
static gssize find_time(const hearing *heard, const json_t *lag, const json_t *time)
{
    for (size_t t = 0; t < heard->known->num_times; t++) {
        bool by_time = heard->world->times.count > 0;
        const json_t *given = by_time ? time : lag;
        double wanted = by_time ? number_at(heard->world->times, t) : (double)t;
        if (json_is_number(given) && fabs(json_number_value(given) - wanted) < 1e-6) {
            return (gssize)t;
        }
    }
    return -1;
}

static size_t taxon_of(const hearing *heard, const json_t *row)
{
    return heard->truth != NULL ? txs_simulated_taxon(txs_json_get_text(row, "taxon")) : 0;
}

static double claimed_truth(const hearing *heard, size_t list, size_t taxon)
{
    if (heard->truth == NULL) {
        return 0;
    }
    if (list != OVERALL) {
        return heard->truth[list * heard->known->study->num_taxa + taxon];
    }
    return heard->of_shares ? peak_of(heard->known, heard->truth, taxon)
                            : heard->known->full[taxon];
}

static bool responds(const known_study *known, size_t list, size_t taxon)
{
    return known->effects != NULL &&
           (list == OVERALL ? known->full[taxon]
                            : known->effects[list * known->study->num_taxa + taxon]) != 0;
}

typedef struct {
    double named;
    double wrong;
    double found;
} list_counts;

/* Where many taxa move, every share changes, so a claim about one is wrong if its sign is. */
static void count_named(const hearing *heard, size_t list, size_t taxon, double estimate,
                        list_counts counts[NUM_LISTS])
{
    double truth = claimed_truth(heard, list, taxon);
    bool wrong = truth == 0 || (heard->of_shares && truth * estimate < 0);
    counts[list].named++;
    counts[list].wrong += wrong;
    counts[list].found += !wrong && responds(heard->known, list, taxon);
}

/* Power counts every responder, also one that the job left untested. */
static void score_lists(const hearing *heard, const list_counts *counts, score *scores)
{
    for (size_t list = 0; list < NUM_LISTS; list++) {
        if (list >= heard->known->num_times && list != OVERALL) {
            continue;
        }
        double responders = 0;
        for (size_t j = 0; j < heard->known->study->num_taxa; j++) {
            responders += responds(heard->known, list, j);
        }
        double false_share = heard->excused ? 0 : counts[list].wrong / MAX(counts[list].named, 1);
        scores[list] = (score){false_share, responders > 0 ? counts[list].found / responders : NAN};
    }
}

static double estimate_of(const json_t *row)
{
    return txs_json_get_number(row, "effect") - txs_json_get_number(row, "reference");
}

static void score_selection(const hearing *heard, size_t rate, repeat_scores *scores)
{
    list_counts ours[NUM_LISTS] = {{0}};
    list_counts mirrors[NUM_LISTS] = {{0}};
    g_autoptr(GHashTable) in_union = g_hash_table_new(g_str_hash, g_str_equal);
    const json_t *rows = json_object_get(heard->result, "effects");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        gssize time = find_time(heard, json_object_get(row, "lag"), json_object_get(row, "time"));
        if (time >= 0 && json_is_true(json_object_get(row, "selected"))) {
            count_named(heard, (size_t)time, taxon_of(heard, row), estimate_of(row), ours);
        }
        if (time >= 0 && json_is_true(json_object_get(row, "mirror_selected"))) {
            count_named(heard, (size_t)time, taxon_of(heard, row), estimate_of(row), mirrors);
            if (g_hash_table_add(in_union, (void *)txs_json_get_text(row, "taxon"))) {
                count_named(heard, OVERALL, taxon_of(heard, row), estimate_of(row), mirrors);
            }
        }
    }
    rows = json_object_get(heard->result, "taxa");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_is_true(json_object_get(row, "selected"))) {
            bool up = g_strcmp0(txs_json_get_text(row, "direction"), "up") == 0;
            count_named(heard, OVERALL, taxon_of(heard, row), up ? 1 : -1, ours);
        }
    }
    score_lists(heard, ours, scores->selected[rate]);
    score_lists(heard, mirrors, scores->mirror_selected[rate]);
}

/* The bias is the slope of the errors on the full effects. */
static void score_estimates(const hearing *heard, repeat_scores *scores)
{
    double products[MOST_TIMES] = {0};
    double squares[MOST_TIMES] = {0};
    for (size_t t = 0; t < heard->known->num_times; t++) {
        scores->tested[t] = 0;
    }
    const json_t *rows = json_object_get(heard->result, "effects");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        gssize time = find_time(heard, json_object_get(row, "lag"), json_object_get(row, "time"));
        if (time >= 0 && json_is_number(json_object_get(row, "p"))) {
            size_t taxon = taxon_of(heard, row);
            double full = claimed_truth(heard, OVERALL, taxon);
            products[time] += full * (estimate_of(row) - claimed_truth(heard, (size_t)time, taxon));
            squares[time] += full * full;
            scores->tested[time] = 1;
        }
    }
    for (size_t t = 0; t < heard->known->num_times; t++) {
        scores->bias[t] = squares[t] > 0 && !heard->unanchored ? products[t] / squares[t] : NAN;
    }
}

static void score_recovery(const hearing *heard, repeat_scores *scores)
{
    double found = 0;
    double recovered = 0;
    double miscalled = 0;
    const json_t *rows = json_object_get(heard->result, "taxa");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        size_t taxon = taxon_of(heard, row);
        if (!json_is_true(json_object_get(row, "selected")) ||
            !responds(heard->known, OVERALL, taxon)) {
            continue;
        }
        found++;
        gssize time = find_time(heard, json_object_get(row, "recovery"),
                                json_object_get(row, "recovery_time"));
        recovered += time >= 0;
        miscalled += time >= 0 && fabs(claimed_truth(heard, (size_t)time, taxon)) >
                                      fabs(peak_of(heard->known, heard->truth, taxon)) / 2;
    }
    scores->recovered = found > 0 ? recovered / found : NAN;
    scores->miscalled = found > 0 ? miscalled / found : NAN;
}

static json_t *make_spec(const calibration_world *world, bool with_mirrors)
{
    json_t *spec = txs_test_members("'type': 'select', 'dataset': 'study'");
    txs_json_set_number(spec, "fdr", calibration_rates[NUM_RATES - 1]);
    if (!with_mirrors) {
        json_object_set_new(spec, "splits", json_integer(2));
    }
    if (world->settings != NULL) {
        json_object_update_new(spec, json_pack("{s:{s:i}, s:i}", "treated",
                                               TXS_SIMULATED_INTERVENTION, 1, "horizon", NUM_LAGS));
    }
    if (world->times.count > 0 && !world->unasked) {
        json_object_set_new(spec, "times",
                            txs_json_numbers(world->times.values, world->times.count));
    }
    json_object_update_new(spec, txs_test_members(world->select));
    return spec;
}

bool run_repeat(const calibration_world *world, GBytes *real, uint64_t seed, bool with_mirrors,
                repeat_scores *scores, GError **error)
{
    double unknown[NUM_SCORES];
    for (size_t k = 0; k < NUM_SCORES; k++) {
        unknown[k] = NAN;
    }
    memcpy(scores, unknown, sizeof *scores);

    g_auto(known_study) known = draw_known_study(world, real, seed);
    g_autoptr(json_t) spec = make_spec(world, with_mirrors);
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(known.study);
    bool ran = txs_job_run(spec, &host, (txs_control){0}, &output, error);
    bool may_refuse =
        world->may_refuse || world->claim == MAY_DECLINE || world->claim == MUST_REFUSE;
    if (!ran && !(may_refuse && g_error_matches(*error, TXS_ERROR, TXS_ERROR_INVALID))) {
        return false;
    }
    g_clear_error(error);
    scores->refused = !ran;
    scores->causal =
        json_is_true(json_object_get(json_object_get(output.result, "claim"), "causal"));

    /* A refusal is scored as a result that lists nothing. */
    for (size_t rate = NUM_RATES; rate-- > 0;) {
        bool as_run = rate == NUM_RATES - 1;
        g_autoptr(json_t) query = json_pack("{s:f}", "fdr", calibration_rates[rate]);
        if (ran && !as_run && !txs_test_revise(&output, query, error)) {
            return false;
        }
        hearing heard = open_hearing(world, &known, output.result);
        score_selection(&heard, rate, scores);
        if (ran && as_run) {
            score_estimates(&heard, scores);
            score_recovery(&heard, scores);
        }
    }
    return true;
}
