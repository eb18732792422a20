/* Trials as labs run them: few or uneven visits, in continuous time, with sparse counts. */
#include "tests/calibration/worlds.h"

#include <math.h>

#define FIVE LIST(0, 7, 14, 28, 56)
#define FIVE_AND_LATE LIST(0, 7, 14, 28, 56, 180)
#define WEEKLY EVERY(7, 0, 77)
#define DAILY EVERY(1, -5, 30)
#define DOUBLING LIST(-7, 0, 2, 4, 7, 14, 28, 56, 180)
#define TRIAL_PLAN ARMS_OF(30, 15, FIVE, 0, 14)
#define FOUR_TIMES .times = LIST(7, 14, 28, 56)
#define TRIAL .plan = {TRIAL_PLAN}, FOUR_TIMES
#define TWO_PERIODS                                                                                \
    .kind = CROSSOVER, .subjects = 24, .visits = EVERY(14, 0, 70), .starts = LIST(0, 42),          \
    .lengths = LIST(28)
#define CHILDREN(given) .kind = INFANTS, .subjects = 30, .treated = (given), .lengths = LIST(10)

#define RELAXING(up, down) .response = {TXS_RESPONSE_RELAXING, (up), (down)}
#define TWENTY .responders = {20}
#define EIGHT .responders = {8}
#define DEPTH(mean) .min_depth = 0.4 * (mean), .max_depth = 1.6 * (mean)
#define SIXTY_AT(depth) .taxa = 60, .first_rank = 2, .end_rank = 40, DEPTH(depth)
#define SIXTY SIXTY_AT(2e4)
#define SPARSE SIXTY_AT(2000), .not_carried = 0.4, .dropout = 0.3
#define ONE_FACTOR SIXTY, .factors = 1, .loading_sd = 1.2

#define MANY_MOVE(percent)                                                                         \
    .taxa = 60, .end_rank = 60, DEPTH(2e4), .responders = {(percent)*60 / 100}
#define BLOOM(percent, ...)                                                                        \
    {                                                                                              \
        "strains", "bloom " #percent "%", TRIAL,                                                   \
            .community = {MANY_MOVE(percent), .direction = 1}, .compositional = true, __VA_ARGS__  \
    }
#define COLLAPSE(percent, size, ...)                                                               \
    {                                                                                              \
        "strains", "collapse " #percent "% by " #size, TRIAL,                                      \
            .community = {MANY_MOVE(percent), .direction = -1, .effect = (size),                   \
                          .effect_spread = 0.6},                                                   \
            .compositional = true, __VA_ARGS__                                                     \
    }

/* A world with eight responders and its twin with none, which both drift and take the default
 * question. `extras` are more members of `community`, in brackets. */
#define UNWRAP(...) __VA_ARGS__
#define UNTRIED(title, power, extras, ...)                                                         \
    {"untried", title " null", __VA_ARGS__, .unasked = true,                                       \
     .community = {SIXTY, .drift_sd = 1, UNWRAP extras}},                                          \
    {                                                                                              \
        "untried", title, __VA_ARGS__,                                                             \
            .unasked = true,                                                                       \
            .community = {SIXTY, .drift_sd = 1, .responders[0] = 8, UNWRAP extras},                \
            BARS(power, 0.15)                                                                      \
    }
#define IN_BOTH_FORMS(title, power, extras, ...)                                                   \
    UNTRIED(title, power, extras, __VA_ARGS__),                                                    \
        UNTRIED(title ", as columns", power, (.as_columns = true, UNWRAP extras), __VA_ARGS__)
#define VERSUS .select = "'treated': {'treatment': 1}, 'control': {'treatment2': 1}"
#define HOST_FACTOR                                                                                \
    .plan = {ARMS_OF(48, 24, DOUBLING, 0, 7)}, .times = LIST(2, 4, 7, 14, 28, 56, 180),            \
    .unasked = true, .select = "'moderator': {'covariate': 'host', 'values': ['A', 'B']}",         \
    .community = {SIXTY, EIGHT, RELAXING(2, 10), .effect = 2, .drift_sd = 1}
#define CONTINUOUS_INPUT                                                                           \
    .plan = {CONTINUOUS, 12, .visits = EVERY(2, 0, 58), .lengths = LIST(INFINITY)},                \
    .times = LIST(2, 4, 10, 20),                                                                   \
    .select = "'treated': {'treatment': 1.5}, 'control': {'treatment': 0.5}"
#define RANDOMISED                                                                                 \
    .plan = {ARMS_OF(40, 20, LIST(0, 28), 0, 28)}, .times = LIST(28), .select = "'randomised': true"

// clang-format off
const calibration_world trial_worlds[] = {
    {"designs", "before and after", .plan = {ARMS_OF(40, 20, LIST(0, 28), 0, 28)},
     .times = LIST(28), .community = {TWENTY}, BARS(0.70, 0.15),
     .least_noisy_power = 0.14},
    {"designs", "three visits that slip", .plan = {ARMS_OF(40, 20, LIST(0, 28, 84), 0, 90), .slip = 4},
     .times = LIST(28, 84), .community = {TWENTY, RELAXING(10, 10), .drift_sd = 0.5}, BARS(0.73, 0.15),
     .least_noisy_power = 0.21},
    {"designs", "antibiotic, doubling gaps", .plan = {ARMS_OF(24, 12, DOUBLING, 0, 7), .missed = 0.1},
     .times = LIST(2, 4, 7, 14, 28, 56, 180),
     .community = {TWENTY, RELAXING(2, 10), .effect = 2.5, .drift_sd = 0.5}, BARS(0.93, 0.15),
     .least_recovered = 0.5,
     .least_noisy_power = 0.45},
    {"designs", "antibiotic, no controls", .plan = {ARMS_OF(12, 12, LIST(0, 4, 8, 42, 180), 0, 4)},
     .times = LIST(4, 8, 42, 180), .community = {TWENTY, RELAXING(2, 10), .effect = 2.5},
     .claim = CLAIMS_ANY, BARS(0.95, 0.15), .least_recovered = 0.5,
     .least_noisy_power = 0.41},
    {"designs", "one dose that lasts", .plan = {ARMS_OF(30, 15, LIST(0, 7, 30, 90), 0, 0)},
     .times = LIST(7, 30, 90), .community = {TWENTY, .response = {TXS_RESPONSE_LASTING}}, BARS(0.73, 0.15),
     .least_noisy_power = 0.11},
    {"designs", "crossover", .plan = {TWO_PERIODS}, .times = LIST(14, 28, 42),
     .community = {TWENTY, RELAXING(5, 2), .drift_sd = 0.5}, BARS(0.95, 0.15),
     .least_noisy_power = 0.58},
    {"designs", "daily, slow", .plan = {ARMS_OF(20, 10, DAILY, 0, 30)}, .times = LIST(2, 5, 10, 20, 30),
     .community = {TWENTY, .response = {TXS_RESPONSE_RELAXING, 5, 5, .delay = 10}}, BARS(0.80, 0.15),
     .least_noisy_power = 0.27},
    {"designs", "daily, fades under treatment", .plan = {ARMS_OF(20, 10, DAILY, 0, 30)},
     .times = LIST(1, 3, 6, 25, 30), .community = {TWENTY, .response = {TXS_RESPONSE_ADAPTING, 3}},
     BARS(0.80, 0.15),
     .least_noisy_power = 0.18},
    {"designs", "daily, slow recovery", .plan = {ARMS_OF(20, 10, DAILY, 0, 5)},
     .times = LIST(1, 5, 10, 20, 30), .community = {TWENTY, RELAXING(1, 20)}, BARS(0.80, 0.15),
     .least_noisy_power = 0.16},
    {"designs", "cohort, own days", .plan = {COHORT, 60, .lengths = LIST(10)},
     .times = LIST(5, 10, 20, 40, 150),
     .community = {TWENTY, RELAXING(3, 20), .effect = 2.5, .drift_sd = 0.5}, BARS(0.95, 0.15),
     .least_noisy_power = 0.57},

    {"strains", "plain null", TRIAL, .community = {SIXTY}},
    {"strains", "plain", TRIAL, .community = {SIXTY, EIGHT}, BARS(0.78, 0.15)},
    {"strains", "correlated null", TRIAL, .community = {ONE_FACTOR}},
    {"strains", "correlated long null", .plan = {ARMS_OF(12, 6, WEEKLY, 14, 42)},
     .times = LIST(7, 28, 56), .community = {ONE_FACTOR, .memory = 14}},
    {"strains", "correlated", TRIAL, .community = {ONE_FACTOR, EIGHT}, BARS(0.55, 0.15)},
    {"strains", "sparse 3 null", .plan = {ARMS_OF(3, 3, FIVE, 0, 14)}, FOUR_TIMES,
     .community = {SPARSE}, .claim = CLAIMS_ANY},
    {"strains", "sparse 6 null", .plan = {ARMS_OF(6, 6, FIVE, 0, 14)}, FOUR_TIMES,
     .community = {SPARSE}, .claim = CLAIMS_ANY},
    {"strains", "sparse 2v2 null", .plan = {ARMS_OF(4, 2, FIVE, 0, 14)}, FOUR_TIMES,
     .community = {SPARSE}, .claim = MAY_DECLINE},
    {"strains", "sparse 3v3 null", .plan = {ARMS_OF(6, 3, FIVE, 0, 14)}, FOUR_TIMES,
     .community = {SPARSE}},
    {"strains", "sparse 3v3 two visits null", .plan = {ARMS_OF(6, 3, LIST(0, 14), 0, 14)},
     .times = LIST(14), .community = {SPARSE}},
    {"strains", "sparse 3v3 long null", .plan = {ARMS_OF(6, 3, WEEKLY, 14, 42)}, FOUR_TIMES,
     .community = {SPARSE, .memory = 14}},
    {"strains", "sparse 15v15", TRIAL, .community = {SPARSE, EIGHT, .effect = 3}, BARS(0.05, 0.7)},
    {"strains", "dense 3v3", .plan = {ARMS_OF(6, 3, FIVE, 0, 14)}, FOUR_TIMES,
     .community = {SIXTY, EIGHT, .effect = 3}, BARS(0.5, 0.15)},
    {"strains", "slip null", .plan = {ARMS_OF(30, 15, EVERY(14, 0, 42), 0, 28), .slip = 10},
     .times = LIST(14, 28, 42), .community = {SIXTY, .drift_sd = 1}},
    {"strains", "slip", .plan = {ARMS_OF(30, 15, EVERY(14, 0, 42), 0, 28), .slip = 10},
     .times = LIST(14, 28, 42), .community = {SIXTY, EIGHT, .drift_sd = 1}, BARS(0.48, 0.2)},
    {"strains", "slip, one arm late null",
     .plan = {ARMS_OF(40, 20, LIST(0, 28, 84), 0, 100), .slip = 4, .treated_late = 7},
     .times = LIST(35, 91), .community = {SIXTY, .drift_sd = 2}, .claim = MAY_DECLINE},
    {"strains", "leave by arm null", TRIAL, .strains = {.leaving = TREATED_LEAVE_MORE},
     .community = {SIXTY, .drift_sd = 1}, .blind_times = 2},
    {"strains", "leave when ill null", TRIAL, .strains = {.leaving = ILL_LEAVE}, .community = {SIXTY},
     .blind_times = 1},
    {"strains", "ill controls leave null", .plan = {ARMS_OF(60, 30, FIVE, 0, 14)}, .times = LIST(14, 56),
     .strains = {.leaving = ILL_CONTROLS_LEAVE}, .community = {SIXTY}, .claim = MAY_DECLINE},
    {"strains", "indicated null", .plan = {ARMS_OF(40, 0, EVERY(3, 0, 33), 0, 5)}, .times = LIST(3, 9, 15),
     .strains = {.indicated = true}, .community = {SIXTY, .memory = 6}, .claim = MAY_DECLINE},
    {"strains", "arms differ null", TRIAL, .strains = {.arm_gap = 1},
     .community = {SIXTY, .drift_sd = 1}, .claim = MAY_DECLINE},
    {"strains", "arms differ, shallow null", TRIAL, .strains = {.arm_gap = 1.5},
     .community = {SIXTY_AT(1000), .drift_sd = 1.5}, .claim = MAY_DECLINE},
    {"strains", "infants null", .plan = {CHILDREN(15)}, .times = LIST(5, 10, 30, 150),
     .strains = {.maturing = 2.5}, .community = {SIXTY}},
    {"strains", "infants", .plan = {CHILDREN(15)}, .times = LIST(5, 10, 30, 150),
     .strains = {.maturing = 2.5}, .community = {SIXTY, EIGHT, RELAXING(2, 10)}, BARS(0.87, 0.15)},
    {"strains", "infants, time from course null", .plan = {CHILDREN(30)}, .times = LIST(5, 10, 30),
     .strains = {.maturing = 2.5, .aligned = true}, .community = {SIXTY}, .claim = MAY_DECLINE},
    {"strains", "lengths differ",
     .plan = {ARMS, 30, 18, LIST(0, 3, 7, 14, 21, 28, 42, 70), LIST(0), .lengths = LIST(7, 3, 21)},
     .select = "'treated': {'treatment': {'from': 0, 'to': 7}}", .times = LIST(3, 7, 14, 21, 70),
     .community = {SIXTY, EIGHT, RELAXING(7, 7), .effect = 2.5}, BARS(0.85, 0.15)},
    {"strains", "carry-over", .plan = {TWO_PERIODS}, .times = LIST(14, 28, 42, 70),
     .community = {SIXTY, EIGHT, RELAXING(5, 40), .drift_sd = 1}, BARS(0.88, 0.15)},
    {"strains", "no controls late null", .plan = {ARMS_OF(30, 15, FIVE_AND_LATE, 0, 14), .controls_until = 56},
     .times = LIST(14, 56, 180), .blind_times = 1, .community = {SIXTY, .drift_sd = 1}},
    {"strains", "no controls late", .plan = {ARMS_OF(30, 15, FIVE_AND_LATE, 0, 14), .controls_until = 56},
     .times = LIST(14, 56, 180), .blind_times = 1, .community = {SIXTY, EIGHT, .drift_sd = 1},
     BARS(0.77, 0.15)},
    {"strains", "one control late",
     .plan = {ARMS_OF(30, 15, FIVE_AND_LATE, 0, 14), .controls_until = 56, .staying = 1},
     .times = LIST(14, 56, 180), .blind_times = 1, .community = {SIXTY, EIGHT, .drift_sd = 1},
     BARS(0.75, 0.2)},
    {"strains", "three controls of 70 null", .plan = {ARMS_OF(70, 67, LIST(0, 14, 28), 0, 28)},
     .times = LIST(14, 28), .community = {SIXTY, .drift_sd = 1}},
    {"strains", "no controls, visits slip", .plan = {ARMS_OF(60, 60, LIST(0, 28, 84), 0, 50), .slip = 6},
     .times = LIST(28, 84), .community = {SIXTY, EIGHT, .effect = 0.8}, .claim = CLAIMS_ANY,
     BARS(0.84, 0.15)},
    {"strains", "three factors null", TRIAL, .community = {SIXTY, .loading_sd = 0.8}},
    {"strains", "controls stop early null", .plan = {ARMS_OF(30, 15, WEEKLY, 7, 35), .controls_until = 7},
     .times = LIST(7, 28, 70), .community = {SIXTY, .drift_sd = 1}, .claim = MAY_DECLINE},
    {"strains", "fast drift, arms null", .plan = {ARMS_OF(10, 5, EVERY(1, 0, 59), 20, 25)},
     .times = LIST(1, 5, 20), .community = {SIXTY, .day_sd = 0.7}},
    {"strains", "fast drift, waves null", .plan = {ARMS, 10, 10, EVERY(1, 0, 69), LIST(20, 40), LIST(3)},
     .times = LIST(1, 3, 10), .community = {SIXTY, .day_sd = 0.7}},
    {"strains", "probiotic", .plan = {ARMS_OF(30, 15, LIST(-7, 0, 7, 14, 28, 56), 0, 14)}, FOUR_TIMES,
     .community = {SIXTY, .probiotic = true}, BARS(0.9, 0.15)},
    {"strains", "probiotic, long", .plan = {ARMS_OF(30, 15, LIST(0, 7, 14, 21, 28, 56), 0, 28)},
     .times = LIST(7, 28, 56), .community = {SIXTY, .probiotic = true}, BARS(0.9, 0.15)},
    {"strains", "a third respond", .plan = {ARMS_OF(60, 30, FIVE, 0, 14)}, FOUR_TIMES,
     .strains = {.unresponsive = 2.0 / 3}, .community = {SIXTY, EIGHT, .effect = 1}, BARS(0.43, 0.15)},
    BLOOM(30, BARS(0.78, 0.2)),
    BLOOM(45, BARS(0.67, 0.38)),
    COLLAPSE(50, 2, BARS(0.7, 0.35)),
    COLLAPSE(50, 6, BARS(0.89, 0.53)),
    COLLAPSE(70, 2, BARS(0.15, 0.5)),
    COLLAPSE(70, 6, BARS(0.48, 0.5)),
    COLLAPSE(90, 2, BARS(0.17, 0.5)),
    COLLAPSE(90, 6, BARS(0.55, 0.5)),

    UNTRIED("cages", 0.52, (), .plan = {ARMS_OF(48, 24, FIVE, 0, 14)}, FOUR_TIMES,
            .strains = {.cages = 0.5}),
    IN_BOTH_FORMS("two courses", 0.85, (),
                  .plan = {ARMS_OF(30, 15, WEEKLY, 7, 21), .second_after = LIST(28)},
                  .times = LIST(7, 14, 21, 28, 35, 42, 49, 56)),
    IN_BOTH_FORMS("two courses, own days", 0.85, (),
                  .plan = {ARMS, 30, 16, EVERY(7, 0, 98), LIST(7, 14, 21), LIST(14),
                           .second_after = LIST(28, 35, 42, 49)},
                  .times = LIST(7, 14, 21, 28)),
    IN_BOTH_FORMS("doses", 0.7, (), .plan = {TRIAL_PLAN, .doses = LIST(0.5, 1, 1.5)}, FOUR_TIMES),
    IN_BOTH_FORMS("doses that saturate", 0.68,
                  (.response = {TXS_RESPONSE_RELAXING, 3, 7, .least_dose = 0.1}),
                  .plan = {ARMS_OF(48, 36, FIVE, 0, 14), .doses = LIST(0.1, 1, 10)}, FOUR_TIMES),
    UNTRIED("a bloom at the seventh visit", 0.74, (.response = {TXS_RESPONSE_ADAPTING, 1, .delay = 20}),
            .plan = {ARMS_OF(30, 15, LIST(0, 2, 4, 7, 10, 14, 21, 28, 56), 0, 7)}, .times = LIST(7, 21, 56)),
    IN_BOTH_FORMS("two active arms", 0.79, (.responders[1] = 8),
                  .plan = {ARMS_OF(36, 18, FIVE, 0, 14), .active_control = true}, FOUR_TIMES, VERSUS),
    IN_BOTH_FORMS("crossover of two", 0.89, (.responders[1] = 8),
                  .plan = {TWO_PERIODS, .active_control = true}, .times = LIST(14, 28), VERSUS),
    UNTRIED("batch follows the arm", 0.76, (), TRIAL, .strains = {.batch = 1.5}),
    {"untried", "continuous input null", CONTINUOUS_INPUT,
     .community = {SIXTY, .drift_sd = 1, .as_columns = true}},
    {"untried", "continuous input", CONTINUOUS_INPUT,
     .community = {SIXTY, EIGHT, .drift_sd = 1, .as_columns = true}, BARS(0.7, 0.15)},
    {"untried", "host factor null", HOST_FACTOR, .strains = {.hosts = true}},
    {"untried", "host factor", HOST_FACTOR, .strains = {.hosts = true, .interaction = 1}, BARS(0.6, 0.15)},
    {"untried", "hosts drift apart null", HOST_FACTOR, .strains = {.hosts = true, .hosts_drift = 2}},
    {"untried", "hosts drift apart", HOST_FACTOR,
     .strains = {.hosts = true, .interaction = 1, .hosts_drift = 2}, BARS(0.6, 0.15)},
    {"untried", "randomised null", RANDOMISED, .may_refuse = true},
    {"untried", "randomised", RANDOMISED, .community = {TWENTY}, .may_refuse = true, BARS(0.70, 0.15)},
    {"untried", "randomised, arms differ", RANDOMISED, .strains = {.arm_gap = 1}, .claim = MUST_REFUSE},
    {0},
};
// clang-format on
