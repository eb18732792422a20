#include "core/select/vetting.h"

#include "core/base/notices.h"
#include "core/study/drift.h"
#include "core/study/time_terms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double host_drift_threshold = 1.15;

static const txs_encoding *moderator_encoding(const txs_experiment *experiment)
{
    const txs_encoding *encoding = experiment->prepared->recipe->encodings;
    while (strcmp(encoding->name, experiment->question.moderator->name) != 0) {
        encoding++;
    }
    return encoding;
}

/* A number's sides are those of its mean among the exposed subjects. */
static double *find_sides(const txs_experiment *experiment)
{
    const txs_question *question = &experiment->question;
    const txs_panel *panel = experiment->prepared->panel;
    const double *values = question->moderator->values;
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        if (!isnan(values[series->subject]) &&
            txs_series_is_exposed(panel, series, experiment->contrast)) {
            sum += values[series->subject];
            count++;
        }
    }
    double *sides = g_new0(double, panel->num_series);
    for (size_t i = 0; i < panel->num_series; i++) {
        double value = values[panel->series[i].subject];
        if (question->moderator->levels != NULL) {
            sides[i] =
                (value == question->moderator_values[1]) - (value == question->moderator_values[0]);
        } else if (!isnan(value) && count > 0) {
            sides[i] = value - sum / count;
        }
    }
    return sides;
}

/* Hosts that drift apart by themselves would seem to respond differently. They get time terms of
 * their own if there is a sign of it, and each side can tell the contrast from time. Returns the
 * smaller side's share. */
static double let_hosts_drift_apart(txs_experiment *experiment, const double *directions,
                                    size_t count)
{
    const txs_panel *panel = experiment->prepared->panel;
    g_autofree txs_series *members = g_new(txs_series, panel->num_series);
    double share = 1;
    for (int sign = -1; sign <= 1; sign += 2) {
        txs_panel side = *panel;
        side.series = members;
        side.num_series = 0;
        for (size_t i = 0; i < panel->num_series; i++) {
            if (sign * experiment->sides[i] > 0) {
                members[side.num_series++] = panel->series[i];
            }
        }
        share = side.num_series > 0 ? MIN(share, txs_contrast_shares(&side, directions, count).time)
                                    : 0;
    }
    if (share >= TXS_CONFOUNDED_SHARE) {
        txs_time_basis *time = &experiment->prepared->time;
        time->first_column = moderator_encoding(experiment)->column;
        time->num_columns = moderator_encoding(experiment)->width;
        double drift = txs_measure_drift(experiment->prepared);
        if (drift <= host_drift_threshold) {
            time->num_columns = 0;
            experiment->drift = fmax(drift - 1, 0);
        }
    }
    return share;
}

/* Chooses time terms for every way in which a scenario departs from the first. */
static txs_shares choose_time_terms(txs_experiment *experiment)
{
    size_t inputs = experiment->prepared->panel->num_interventions;
    size_t horizon = experiment->question.horizon;
    g_autofree double *directions =
        g_new(double, (experiment->question.num_scenarios * horizon * inputs));
    size_t count = 0;
    for (size_t row = horizon; row < experiment->question.num_scenarios * horizon; row++) {
        bool departs = false;
        for (size_t d = 0; d < inputs; d++) {
            directions[count * inputs + d] = experiment->exposures[row * inputs + d] -
                                             experiment->exposures[row % horizon * inputs + d];
            departs |= directions[count * inputs + d] != 0;
        }
        count += departs;
    }
    txs_shares shares = txs_time_terms_suit(experiment->prepared, directions, count);
    if (experiment->sides != NULL && experiment->prepared->time.num_knots > 0) {
        shares.time = let_hosts_drift_apart(experiment, directions, count);
    }
    if (experiment->prepared->time.num_knots == 0) {
        experiment->drift = fmax(experiment->prepared->drift - 1, 0);
    }
    return count > 0 ? shares : (txs_shares){1, 1};
}

static void check_intervention(const txs_experiment *experiment, size_t d, GError **error)
{
    const txs_panel *panel = experiment->prepared->panel;
    char *const *names = experiment->prepared->recipe->interventions;
    g_autofree bool *alone = g_new0(bool, panel->num_interventions);
    alone[d] = true;
    bool changes = false;
    for (size_t i = 0; i < panel->num_series && !changes; i++) {
        changes = txs_series_is_exposed(panel, &panel->series[i], alone);
    }
    if (!changes || isnan(experiment->prepared->own_shares[d])) {
        txs_add_fault(error, (txs_place){0}, "never_changes",
                      "%s never changes between two samples of a training subject, so its effect "
                      "cannot be learned.",
                      names[d]);
    }
    long reach = (long)experiment->question.model->lags.intervention - 1;
    for (size_t other = 0; other < panel->num_interventions && *error == NULL; other++) {
        long offset =
            experiment->contrast[other] ? 0 : txs_find_fixed_offset(panel, d, other, reach);
        if (offset != 0) {
            txs_add_fault(error, (txs_place){0}, "interventions_confounded",
                          "%s and %s are always %ld step(s) apart, so their effects cannot be told "
                          "apart. Switch them together in the scenarios.",
                          names[d], names[other], labs(offset));
        }
    }
}

static void check_contrast(txs_experiment *experiment, GPtrArray *notices, GError **error)
{
    txs_shares shares = choose_time_terms(experiment);
    g_autofree char *names = txs_contrast_words(experiment);
    if (shares.own < TXS_CONFOUNDED_SHARE) {
        txs_add_fault(error, (txs_place){0}, "interventions_confounded",
                      "In this study %s always changes together with other interventions, so their "
                      "effects cannot be told apart. Switch them together in the scenarios.",
                      names);
    }
    for (size_t d = 0; d < experiment->prepared->panel->num_interventions; d++) {
        if (experiment->contrast[d]) {
            check_intervention(experiment, d, error);
        }
    }
    experiment->causal = shares.time >= TXS_CONFOUNDED_SHARE;
    if (!experiment->causal) {
        txs_notices_add(
            notices, "confounded_with_time",
            "%s cannot be told from the passing of time: %s. The result says what changed during "
            "%s, not what it caused. A control arm or staggered starts would settle it.",
            names,
            experiment->prepared->time.num_knots > 0
                ? "on one side of the host factor, all subjects get it at once"
                : "no subjects go without an intervention while others get it",
            names);
    }
}

/* The model would share the effect out between the intervention and its product with such a
 * covariate, and report only part of it. */
static void check_covariate(const txs_experiment *experiment, const txs_encoding *encoding,
                            GError **error)
{
    const txs_panel *panel = experiment->prepared->panel;
    const double *first = NULL;
    for (size_t i = 0; i < panel->num_series; i++) {
        if (txs_series_is_exposed(panel, &panel->series[i], experiment->contrast)) {
            const double *own = panel->series[i].covariates + encoding->column;
            first = first != NULL ? first : own;
            for (size_t c = 0; c < encoding->width; c++) {
                if (own[c] != first[c]) {
                    return;
                }
            }
        }
    }
    for (size_t c = 0; first != NULL && c < encoding->width; c++) {
        if (first[c] != 0) {
            txs_add_fault(error, TXS_FIELD("prepare.covariates"), "covariate_repeats_intervention",
                          "All exposed subjects have the same %s, so it repeats the intervention "
                          "and cannot be a covariate. Leave it out.",
                          encoding->name);
            return;
        }
    }
}

static void report_follow_up(const txs_experiment *experiment, GPtrArray *notices)
{
    const txs_panel *panel = experiment->prepared->panel;
    long longest = 0;
    for (size_t i = 0; i < panel->num_series; i++) {
        const txs_series *series = &panel->series[i];
        long change = txs_series_first_change(panel, series, experiment->contrast);
        if (change != G_MAXLONG) {
            longest = MAX(longest, series->steps[series->num_visits - 1] - change + 1);
        }
    }
    if (longest > 0 && (size_t)longest < experiment->question.horizon) {
        txs_notices_add(
            notices, "beyond_follow_up",
            "No subject was followed for more than %ld step(s) from the start of the "
            "intervention. From lag %ld on, the result rests on the model's form, not on data.",
            longest, longest);
    }
}

void txs_experiment_vet(txs_experiment *experiment, GPtrArray *notices, GError **error)
{
    const txs_recipe *recipe = experiment->prepared->recipe;
    if (experiment->question.moderator != NULL) {
        experiment->sides = find_sides(experiment);
    }
    check_contrast(experiment, notices, error);
    for (size_t e = 0; e < recipe->num_encodings; e++) {
        check_covariate(experiment, &recipe->encodings[e], error);
    }
    report_follow_up(experiment, notices);
}
