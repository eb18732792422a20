/* Every threshold of a selection. docs/method.md gives the reasons, and docs/calibration.md the
 * evidence. */
#pragma once

/* The lists per time take this share of the false discovery rate, and up to all of it at a time
 * when most of the listed taxa respond. */
#define TXS_RATE_SHARE_PER_TIME 0.5

/* A taxon may be on the overall list by one time's chance alone, and would then be counted twice.
 * So at a time its p-value counts as no less than this share of its overall q-value, which matters
 * only where few taxa pass. */
#define TXS_OVERALL_SAY 0.25

/* A taxon has recovered once its effect plus so many standard errors is under this share of its
 * peak. */
#define TXS_RECOVERY_ERRORS 1.7
#define TXS_RECOVERED_SHARE 0.5

/* In a headline, a height h of variance v counts as h - this * v / h, but loses no more than this
 * share. Weak taxa are listed only where many respond, and luck then plays less of a part. */
#define TXS_LUCK_VARIANCES 2.5
#define TXS_MOST_LUCK 0.25

/* The size in a headline is that of the shapes that fit, unless a time's own estimate lies more
 * than so many standard errors from it. */
#define TXS_SHAPE_REACH 1.5

/* The least p-value of an effect that the samples cannot show. */
#define TXS_NO_EVIDENCE 0.5

/* If over this share of the taxa have a p-value under this at some time, the typical taxon may have
 * moved too. */
#define TXS_CROWDED_SHARE 0.2
#define TXS_CROWDED_P 0.05

/* Taxa further than this many standard errors from the typical one have no say in it. */
#define TXS_SHIFT_REACH 3.5

/* An effect is no evidence unless it has its own sign against zero too, by this share of its
 * distance from the shift. If this share of the taxa differ from the shift and lie nearer to zero
 * than this share of that distance, they may be the unmoved ones, and no shift is applied. */
#define TXS_OWN_SHARE 0.15
#define TXS_RIVAL_SHARE 0.25
#define TXS_RIVAL_NEARNESS 0.5

/* Two response shapes count as one if their tests correlate more than this. */
#define TXS_SAME_SHAPE 0.97

/* A shape's weight is the number of other taxa that seem to have it. That is estimated as if
 * responders had these odds, and z-scores of about this size. */
#define TXS_RESPONDER_ODDS 0.04
#define TXS_RESPONDER_Z 3.0

/* The median size of the z-scores where an eighth of the taxa respond. More is put down to luck,
 * unless some taxa are listed at this rate before the weights are learned. */
#define TXS_USUAL_Z 0.8
#define TXS_SURE_RATE 0.05

/* The further weight of the plainest shape, a response for as long as the course lasts. */
#define TXS_PLAIN_SHAPE_ODDS 0.5

/* The weight of all late bumps against all other shapes, before other taxa have their say. */
#define TXS_BUMP_ODDS 0.1

/* A subject's own scale is asinh(y / c), where c is this share of its mean, plus so many of a
 * sample's usual smallest count. At a mean of those, the subject counts half. */
#define TXS_OWN_SCALE_MEAN 0.5
#define TXS_NOISY_READS 6

/* There, a variance is raised towards that of like taxa by so many degrees of freedom. The tests
 * start with this share of the weight. */
#define TXS_OWN_SCALE_PULL 2
#define TXS_OWN_SCALE_WEIGHT 0.8

/* At all ranks, a taxon says as much as the log of this over its p-value, if that is positive. */
#define TXS_TELLING_P 0.02

/* The exposed differ at their last baseline if Simes' p-value over the taxa is under this. */
#define TXS_INDICATED_P 0.002

/* The arms' baselines contradict a randomisation under this p-value. They differ widely if this
 * share of the taxa are under it. */
#define TXS_BASELINE_P 0.01
#define TXS_WIDELY_SHARE 0.2

/* A taxon is near zero if it follows a change in its amount by less than this on average; many are
 * if that holds of this share. */
#define TXS_NEAR_ZERO_SLOPE 0.9
#define TXS_MANY_NEAR_ZERO 0.2

/* A taxon appears or is lost, and has no fold change, if its prevalence without the intervention is
 * under this share of that with it, or the reverse. */
#define TXS_COMES_OR_GOES 0.25

/* A result is checked on the list of this false discovery rate. Its effects disagree with the
 * samples, or with those under another adjustment, if they correlate by less than this. */
#define TXS_CHECKED_RATE 0.1
#define TXS_LEAST_AGREEMENT 0.85
