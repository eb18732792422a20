#include "api/assess/power_words.h"

#include <math.h>

enum {
    MOST_LISTED_VISITS = 12
};

static void say(json_t *sentences, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void say(json_t *sentences, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_array_append_new(sentences, json_vsprintf(format, values));
    va_end(values);
}

/* Times are days, or in the pilot's unit, which may have no name. */
static const char *unit_or(const txs_planned_study *planned, const char *nameless)
{
    const char *unit = planned->pilot != NULL ? planned->pilot->time_unit : "day";
    return unit != NULL ? unit : nameless;
}

static void describe_visits(json_t *sentences, const txs_planned_study *planned)
{
    size_t count = planned->num_visits;
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t v = 0; v < count; v++) {
        if (count <= MOST_LISTED_VISITS) {
            const char *joint = v == 0 ? "" : v + 1 < count ? ", " : " and ";
            g_string_append_printf(list, "%s%g", joint, planned->visits[v]);
        } else if (v == 0 || v + 1 == count) {
            g_string_append_printf(list, "%s%g", v == 0 ? "" : " to ", planned->visits[v]);
        }
    }
    g_autofree char *lost =
        planned->missed > 0
            ? g_strdup_printf("%g%% of the samples after the first are", 100 * planned->missed)
            : g_strdup("no sample is");
    say(sentences, "Each subject has %zu visits, at %ss %s, and %s lost.", count,
        unit_or(planned, "time"), list->str, lost);
}

static void describe_arms(json_t *sentences, const txs_planned_study *planned)
{
    const txs_planned_course *courses = planned->courses;
    const char *word = unit_or(planned, "time");
    double second = 100 * planned->control_share;
    if (planned->layout == TXS_CROSSOVER) {
        say(sentences,
            "The study is a crossover: %.3g%% of the subjects are treated from %s %g to %g, and "
            "the "
            "others from %s %g to %g.",
            100 - second, word, courses[0].start, courses[0].end, word, courses[1].start,
            courses[1].end);
    } else if (planned->layout == TXS_PARALLEL) {
        say(sentences,
            "The study has parallel arms: %.3g%% of the subjects are untreated controls, and the "
            "others are treated from %s %g to %g.",
            second, word, courses[0].start, courses[0].end);
    } else {
        say(sentences, "The study has a single arm, which is treated from %s %g to %g.", word,
            courses[0].start, courses[0].end);
    }
    describe_visits(sentences, planned);
    if (planned->cage_size > 1) {
        say(sentences,
            "Subjects live in cages of %zu, which are treated whole and share %g%% of the "
            "variance.",
            planned->cage_size, 100 * planned->cage_share);
    } else {
        say(sentences, "Subjects are independent: they share no cage or household.");
    }
}

static char *fold_words(const txs_planned_study *planned)
{
    double least = exp(planned->log_folds[0]);
    double most = exp(planned->log_folds[1]);
    const char *format = most < 100 ? "%.3g" : "%.6g";
    char texts[2][G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(texts[0], sizeof texts[0], format, least);
    g_ascii_formatd(texts[1], sizeof texts[1], format, most);
    return least < most ? g_strdup_printf("%s- to %s-fold", texts[0], texts[1])
                        : g_strdup_printf("%s-fold", texts[0]);
}

static char *pace_words(const txs_planned_study *planned, double half_time)
{
    return half_time > 0 ? g_strdup_printf("with a half-time of %.3g %s%s", half_time,
                                           unit_or(planned, "time unit"), half_time == 1 ? "" : "s")
                         : g_strdup("at once");
}

static void describe_response(json_t *sentences, const txs_planned_study *planned,
                              const json_t *spec)
{
    static const char *const ways[] = {"fall", "rise or fall", "rise"};
    g_autofree char *fold = fold_words(planned);
    g_autofree char *rise = pace_words(planned, planned->half_time);
    g_autofree char *fall = pace_words(planned, planned->recovery_half_time);
    say(sentences,
        "Of %zu taxa, %zu %s %s by the end of the course, and the others do not respond.",
        planned->taxa, planned->responders, ways[planned->direction + 1], fold);
    say(sentences, "The change sets in %s, and after the course it fades %s.", rise, fall);
    if (planned->pilot != NULL) {
        say(sentences,
            "Responders are drawn at random from the %zu taxa in at least %g%% of the "
            "pilot's samples. Where a responder is not detected, it stays undetected, and one "
            "that falls to the limit of detection may be missed.",
            planned->candidates, 100 * txs_json_get_number(spec, "responder_prevalence"));
    } else {
        say(sentences, "Responders are drawn at random, rare or abundant, and change only in the "
                       "subjects that carry them.");
    }
    if (planned->response_sd > 0) {
        say(sentences,
            "Subjects differ in their response, with a standard deviation of %g%% of its mean.",
            100 * planned->response_sd);
    } else {
        say(sentences, "All subjects respond equally.");
    }
}

static void describe_pilot(json_t *sentences, const txs_pilot *pilot)
{
    g_autofree char *depth = isnan(pilot->depth)
                                 ? g_strdup("")
                                 : g_strdup_printf(" (a median of %.0f reads)", pilot->depth);
    say(sentences,
        "Taxa are as abundant, as often undetected and as variable as in a pilot of %zu samples "
        "from %zu subjects, once its own responses, time and batches are allowed for. The study "
        "has the pilot's population, unit of time and sequencing depth%s.",
        pilot->samples, pilot->subjects, depth);
    say(sentences,
        "In the pilot %.0f%% of these taxa's values are zero, and the median taxon has a standard "
        "deviation of %.2f within subjects and %.2f between them, on the analysis' scale.",
        100 * pilot->zeros, pilot->within_sd, pilot->between_sd);
}

static void describe_variation(json_t *sentences, const txs_planned_study *planned)
{
    txs_variation own = planned->variation;
    bool human = own.noise_sd == txs_human_variation.noise_sd &&
                 own.subject_sd == txs_human_variation.subject_sd &&
                 own.not_carried == txs_human_variation.not_carried &&
                 own.detection_limit == txs_human_variation.detection_limit;
    say(sentences,
        "A typical taxon's natural log abundance has a standard deviation of %g within a subject "
        "and %g between subjects, and %g%% of the subjects lack it%s.",
        own.noise_sd, own.subject_sd, 100 * own.not_carried,
        human ? ", as in published studies of the human gut" : "");
    say(sentences, "A taxon is steady in some subjects and erratic in others.");
    g_autofree char *lost =
        own.detection_limit > 0
            ? g_strdup_printf(", and counts under about %g are mostly reported as zero",
                              own.detection_limit)
            : g_strdup("");
    say(sentences, "A sample has about %.0f reads%s.",
        TXS_USUAL_READS_PER_TAXON * (double)planned->taxa, lost);
}

static void describe_noise(json_t *sentences, const txs_planned_study *planned)
{
    if (planned->pilot != NULL) {
        describe_pilot(sentences, planned->pilot);
    } else {
        describe_variation(sentences, planned);
    }
    const txs_pilot *pilot = planned->pilot;
    double wander = pilot != NULL ? pilot->profile.wander : TXS_USUAL_WANDER;
    if (wander > 0) {
        double memory = pilot != NULL ? pilot->memory : TXS_USUAL_MEMORY;
        say(sentences, "Of the variance within a subject, %g%% lingers for about %.3g %s%s.",
            100 * wander, memory, unit_or(planned, "time unit"), memory == 1 ? "" : "s");
    }
    if (planned->drift_sd > 0) {
        say(sentences,
            "Taxa vary independently, and drift in all subjects alike by a standard deviation of "
            "%g over one %s.",
            planned->drift_sd, unit_or(planned, "time unit"));
    } else {
        say(sentences, "Taxa vary independently, and nothing drifts with time or batches.");
    }
}

static void describe_analysis(json_t *sentences, const txs_planned_study *planned)
{
    g_autofree char *visits = planned->horizon > 0
                                  ? g_strdup_printf("at most the first %zu", planned->horizon)
                                  : g_strdup("all");
    say(sentences,
        "Taxa are selected with the %s at a false discovery rate of %g, over %s visits after the "
        "start%s. Power is the mean share of the responders that are selected in the right "
        "direction.",
        planned->model.learner->title, planned->fdr, visits,
        planned->randomised ? ", using the randomisation" : "");
}

/* The place in the curve from which on the target is reached; its size if there is none. */
static size_t first_enough(const json_t *curve, double target)
{
    size_t enough = json_array_size(curve);
    while (enough > 0 &&
           txs_json_get_number(json_array_get(curve, enough - 1), "power") >= target) {
        enough--;
    }
    return enough;
}

static void conclude(json_t *result, const txs_planned_study *planned)
{
    const json_t *curve = json_object_get(result, "curve");
    double target = txs_json_get_number(result, "target_power");
    size_t enough = first_enough(curve, target);
    bool reached = enough < json_array_size(curve);
    const json_t *point = json_array_get(curve, reached ? enough : enough - 1);
    g_autofree char *fold = fold_words(planned);
    g_autofree char *treated =
        planned->layout == TXS_PARALLEL
            ? g_strdup_printf(", %zu of them treated", txs_json_get_size(point, "treated"))
            : g_strdup("");
    /* A tie rounds up, as in a client's table, where printf would round it to even. */
    const double tie_margin = 1e-3;
    double power = txs_json_get_number(point, "power");
    json_object_set_new(
        result, "summary",
        json_sprintf("With %zu subjects%s, %.1f%% of the taxa that change %s are found, and %.0f%% "
                     "of the findings are false. That is the %s the target of %g%%.",
                     txs_json_get_size(point, "subjects"), treated,
                     round(1000 * power + tie_margin) / 10, fold,
                     100 * txs_json_get_number(point, "fdr"),
                     reached ? "smallest size tried from which on the power reaches"
                             : "largest size tried, and it falls short of",
                     100 * target));
    json_object_set(result, "subjects_needed",
                    reached ? json_object_get(point, "subjects") : json_null());
}

void txs_power_explain(json_t *result, const txs_planned_study *planned, const json_t *spec)
{
    conclude(result, planned);
    json_t *sentences = json_array();
    describe_arms(sentences, planned);
    describe_response(sentences, planned, spec);
    describe_noise(sentences, planned);
    describe_analysis(sentences, planned);
    json_object_set_new(result, "assumptions", sentences);

    g_autoptr(GString) methods = g_string_new(NULL);
    g_string_printf(methods,
                    "We estimated power with taxashift %s, by simulating and analysing the study "
                    "%zu times at each size (seed %zu).",
                    TXS_VERSION, txs_json_get_size(spec, "repeats"),
                    txs_json_get_size(spec, "seed"));
    for (size_t k = 0; k < json_array_size(sentences); k++) {
        g_string_append_printf(methods, " %s", json_string_value(json_array_get(sentences, k)));
    }
    g_string_append_printf(methods, " %s", txs_json_get_text(result, "summary"));
    json_object_set_new(result, "methods", json_string(methods->str));
}
