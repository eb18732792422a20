#include "core/network/chance.h"

#include "core/network/slow.h"

#include <math.h>

/* On the log odds of a link. */
typedef struct {
    double intercept;
    double regression;
    double slow_regression;
    double test;
    double replication;
} logistic_rule;

/* A study's rule lies between these two, by its slowness. */
static const logistic_rule rules[] = {
    {.intercept = -1.9, .regression = 1.08, .test = 0.7, .replication = 0.74},
    {.intercept = -1, .regression = 0.12, .slow_regression = 0.68},
};
/* The more taxa there are, the fewer of their pairs are linked. */
static const double per_log_taxa = -0.21;

static const double least_chance = 1e-6; /* that a sampler can tell from 0 */
/* The replication is pulled towards this z-score, as by so many certain hints. */
static const double usual_replication = 0.3;
static const double replication_pull = 2;
static const double least_replication = 0.03;

static double log_odds(double chance)
{
    double bounded = CLAMP(chance, least_chance, 1 - least_chance);
    return log(bounded / (1 - bounded));
}

/* Leaves a small log Bayes factor as it is. A large one grows only by its logarithm, since the
 * model is then more likely wrong than the evidence is. */
static double temper(double log_factor)
{
    return 2 * asinh(log_factor / 2);
}

/* The log Bayes factor, widened and bounded as the test's error is. */
static double regression_evidence(const txs_background *background, const txs_pair *pair)
{
    const txs_link_evidence *own = pair->evidence;
    double factor = log_odds(own->inclusion) - log_odds(background->density);
    double most = pow(own->strength / TXS_LEAST_LINK_ERROR, 2) / 2;
    return factor > 0 ? fmin(factor / (1 + pair->bias * pair->bias), most) : factor;
}

/* The mean z-score of the tests in the direction of their hints, which are independent of them. It
 * is near 0 where the regression mistakes shared days or shared noise for links. */
static double replication_of(const txs_pair *pairs, size_t count)
{
    double sum = replication_pull * usual_replication;
    double weight = replication_pull;
    for (size_t k = 0; k < count; k++) {
        sum += pairs[k].evidence->hint * pairs[k].z;
        weight += fabs(pairs[k].evidence->hint);
    }
    return fmax(sum / weight, 0) + least_replication;
}

/* The regressions vote on it, each by its share of the rule. */
static double direction_of(const txs_link_evidence *own, double slowness)
{
    return (1 - slowness) * copysign(own->inclusion, own->strength) +
           slowness * own->slow_inclusion;
}

void txs_link_chances(const txs_background *background, const txs_pair *pairs, size_t count,
                      double *chances)
{
    const txs_intervals *intervals = background->intervals;
    double slowness = txs_background_slowness(background);
    const double shares[] = {1 - slowness, slowness};
    double replication = log(replication_of(pairs, count));
    double slow_prior = log_odds(txs_slow_prior(intervals));
    for (size_t k = 0; k < count; k++) {
        const txs_pair *pair = &pairs[k];
        double regression = temper(regression_evidence(background, pair));
        double slow = temper(log_odds(fabs(pair->evidence->slow_inclusion)) - slow_prior);
        double test = temper(fmax(pair->z * pair->z - 1, 0) / 2);
        double odds = per_log_taxa * log((double)intervals->num_taxa);
        for (size_t r = 0; r < G_N_ELEMENTS(rules); r++) {
            odds += shares[r] * (rules[r].intercept + rules[r].regression * regression +
                                 rules[r].slow_regression * slow + rules[r].test * test +
                                 rules[r].replication * replication);
        }
        chances[k] = copysign(1 / (1 + exp(-odds)), direction_of(pair->evidence, slowness));
    }
}
