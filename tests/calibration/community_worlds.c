#include "tests/calibration/community_worlds.h"

#include "tests/calibration/truth.h"
#include "tests/support/trees.h"

#include <math.h>

#define SHALLOW "'taxon_sd': 2.5, 'min_depth': 2000, 'max_depth': 8000, "
#define SPARSE                                                                                     \
    .taxa = 100, .end_rank = 100, .min_depth = 1000, .max_depth = 6000, .not_carried = 0.3
#define VISITS(count, given)                                                                       \
    .subjects = (count), .treated = (given), .visits = LIST(0, 7, 14, 28, 56), .starts = LIST(0),  \
    .lengths = LIST(14)
#define THREE_BASELINES(count, given)                                                              \
    .subjects = (count), .treated = (given), .visits = LIST(-14, -7, 0, 7, 14), .starts = LIST(0), \
    .lengths = LIST(14)
#define TWO_PERIODS(count)                                                                         \
    .kind = CROSSOVER, .subjects = (count), .visits = LIST(0, 28, 56, 84), .starts = LIST(0, 56),  \
    .lengths = LIST(28)
#define ALL_MOVE(size) .responders = {100}, .effect = (size), .effect_spread = 1e-9

#define APART (COLUMN(SEPARATION) | COLUMN(ANY_VISIT) | COLUMN(DISPERSION))
#define UNCONTROLLED COLUMN(FROM_BASELINE)
#define OWN_DAYS (COLUMN(CHANGE) | COLUMN(SEPARATION) | COLUMN(DISPERSION))
#define EFFECT .differing = ~0U, .least_power

// clang-format off
const community_world community_worlds[] = {
    {{.name = "15 against 15, drift", .plan = {VISITS(30, 15)}, .community = {SPARSE, .drift_sd = 1}}},
    {{.name = "4 against 4", .plan = {VISITS(8, 4)}, .community = {SPARSE}}, .distance = "jaccard"},
    {{.name = "6 against 24", .plan = {VISITS(30, 6)}, .community = {SPARSE}}, .distance = "aitchison"},
    {{.name = "12, no controls", .plan = {VISITS(12, 12)}, .community = {SPARSE}}, .may_lack = UNCONTROLLED},
    {{.name = "correlated taxa", .plan = {VISITS(30, 15)}, .community = {SPARSE, .factors = 1, .loading_sd = 1.2}},
     .distance = "weighted_unifrac"},
    {{.name = "cages", .plan = {VISITS(48, 24)}, .strains = {.cages = 0.5}, .community = {SPARSE}}},
    {{.name = "4 cages against 8", .plan = {VISITS(48, 16)}, .strains = {.cages = 1}, .community = {SPARSE}},
     .distance = "aitchison"},
    {{.name = "3 blocks, unevenly treated", .plan = {VISITS(30, 14)}, .strains = {.blocks = 3, .block_run = 3},
      .community = {SPARSE}}, .distance = "aitchison"},
    {{.name = "6 blocks of 4", .plan = {VISITS(24, 12)}, .strains = {.blocks = 6, .block_run = 1}, .community = {SPARSE}}},
    {{.name = "12 pairs", .plan = {VISITS(24, 12)}, .strains = {.blocks = 12, .block_run = 1}, .community = {SPARSE}},
     .distance = "unifrac"},
    {{.name = "crossover of 8, drift", .plan = {TWO_PERIODS(8)}, .community = {SPARSE, .drift_sd = 1}},
     .may_lack = UNCONTROLLED},
    {{.name = "crossover of 21, drift, missed visits", .plan = {TWO_PERIODS(21), .missed = 0.15},
      .community = {SPARSE, .drift_sd = 1}}, .distance = "aitchison", .may_lack = UNCONTROLLED},
    {{.name = "Latin squares"}, true, TXS_DRAWN_LATIN_SQUARE, .may_lack = UNCONTROLLED | COLUMN(CHANGE)},
    {{.name = "stepped wedges"}, true, TXS_DRAWN_STEPPED_WEDGE, .may_lack = UNCONTROLLED},
    {{.name = "no baseline"}, true, TXS_DRAWN_NO_BASELINE, .may_lack = UNCONTROLLED},
    {{.name = "slipping and missed visits, slow wander", .plan = {VISITS(30, 15), .slip = 3, .missed = 0.2},
      .community = {SPARSE, .memory = 30}}, .may_lack = OWN_DAYS},
    {{.name = "batches that follow the exposure", .plan = {VISITS(30, 15)}, .strains = {.batch = 1},
      .community = {SPARSE}}, .differing = APART},
    {{.name = "arms that differed beforehand", .plan = {VISITS(30, 15)}, .strains = {.arm_gap = 0.5},
      .community = {SPARSE, .drift_sd = 0.5}}, .differing = APART},
    {{.name = "hosts that respond alike", .plan = {VISITS(40, 20)}, .strains = {.hosts = true, .hosts_drift = 0.3},
      .community = {SPARSE, ALL_MOVE(0.5)}, .select = "'moderator': {'covariate': 'host', 'values': ['A', 'B']}"},
     .differing = APART},
    {{.name = "an arm that was always volatile", .plan = {VISITS(30, 15)}, .strains = {.volatility = 1},
      .community = {SPARSE}}, .differing = APART},
    {{.name = "the same, three baselines", .plan = {THREE_BASELINES(30, 15)}, .strains = {.volatility = 1},
      .community = {SPARSE, .drift_sd = 0.5}}, .differing = APART},
    {{.name = "always volatile, 600 taxa that move apart", .plan = {THREE_BASELINES(24, 12)}, .strains = {.volatility = 1},
      .community = {.taxa = 600, .end_rank = 600, .level_sd = 0.5, .loading_sd = 1e-9}}, .differing = APART},
    {{.name = "6 volatile against 24", .plan = {VISITS(30, 6)}, .strains = {.volatility = 1.5},
      .community = {SPARSE}}, .differing = APART},
    {{.name = "the same, along one direction", .plan = {VISITS(30, 6)}, .strains = {.swings = 1},
      .community = {SPARSE}}, .differing = APART},
    {{.name = "a quarter of the depth under treatment", .preset = TXS_PRESET_TRIAL,
      .settings = SHALLOW "'treated_depth': 0.25"}, .distance = "jaccard"},
    {{.name = "the same, no controls", .preset = TXS_PRESET_TRIAL,
      .settings = SHALLOW "'treated_depth': 0.25, 'controls': 0"}, .distance = "unifrac", .may_lack = UNCONTROLLED},
    {{.name = "0.6 of the depth, 120 subjects", .preset = TXS_PRESET_TRIAL,
      .settings = SHALLOW "'treated_depth': 0.6, 'subjects': 120, 'controls': 60"}, .distance = "aitchison"},
    {{.name = "loads, staggered starts, drift", .preset = TXS_PRESET_TRIAL,
      .settings = SHALLOW "'loads': true, 'last_start': 9, 'drift_sd': 0.25"}, .may_lack = COLUMN(CHANGE)},

    {{.name = "all taxa move by 0.35", .plan = {VISITS(30, 15)},
      .community = {.taxa = 100, .end_rank = 100, .loading_sd = 1e-9, ALL_MOVE(0.35)}},
     EFFECT = {[OVERALL] = 0.9, [CHANGE] = 0.9}},
    {{.name = "the same, where taxa wander together", .plan = {VISITS(30, 15)},
      .community = {.taxa = 100, .end_rank = 100, ALL_MOVE(0.35)}}, EFFECT = {[OVERALL] = 0.2}},
    {{.name = "sparse, in a crossover", .plan = {TWO_PERIODS(21)}, .community = {SPARSE, ALL_MOVE(0.35), .drift_sd = 1}},
     .distance = "aitchison", .may_lack = UNCONTROLLED, EFFECT = {[OVERALL] = 0.45, [SEPARATION] = 0.6}},
    {{.name = "all move by 0.6, in blocks", .plan = {VISITS(24, 12)}, .strains = {.blocks = 6, .block_run = 1},
      .community = {SPARSE, ALL_MOVE(0.6)}}, .distance = "aitchison", EFFECT = {[OVERALL] = 0.35}},
    {{.name = "all move by 1, in cages", .plan = {VISITS(48, 24)}, .strains = {.cages = 0.5},
      .community = {SPARSE, ALL_MOVE(1)}}, EFFECT = {[OVERALL] = 0.95, [SEPARATION] = 0.75, [ANY_VISIT] = 0.75}},
    {{.name = "two taxa move by 2", .plan = {VISITS(30, 15)}, .community = {SPARSE, .responders = {2}, .effect = 2}},
     EFFECT = {[OVERALL] = 0.55}},
    {{.name = "a third of the taxa fall by 3", .plan = {VISITS(30, 15)},
      .community = {SPARSE, .responders = {33}, .effect = 3, .direction = -1}}, .distance = "unifrac",
     EFFECT = {[FROM_BASELINE] = 0.55, [FAITH] = 0.65, [SEPARATION] = 0.8}},
    {{.name = "the treatment makes hosts volatile", .plan = {VISITS(30, 15)},
      .strains = {.volatility = 1.5, .made_volatile = true}, .community = {SPARSE}},
     EFFECT = {[FROM_BASELINE] = 0.8, [DISPERSION] = 0.7}},
    {{0}},
};
// clang-format on

txs_study *draw_community(const community_world *world, uint64_t seed)
{
    txs_study *study = NULL;
    if (world->drawn) {
        g_autoptr(txs_trial) trial = txs_drawn_trial(txs_draw_design(world->kind, seed), 0, seed);
        study = txs_trial_study(trial);
    } else {
        g_auto(known_study) known = draw_known_study(&world->world, NULL, seed);
        study = txs_study_ref(known.study);
    }
    study->tree = txs_test_tree(study->num_taxa, true, seed);
    return study;
}
