#include "core/select/claim.h"

#include "core/base/diagnostic.h"

#include <math.h>
#include <string.h>

/* The moderator, or a covariate that some scenario sets; NULL if hosts are not compared. */
static const char *host_factor(const txs_design *design)
{
    const txs_question *question = design->question;
    for (size_t s = 0; design->compares_hosts && s < question->scenarios->len; s++) {
        const double *given = txs_question_scenario(question, s)->covariates;
        for (size_t c = 0; given != NULL && c < design->study->num_covariates; c++) {
            if (!isnan(given[c])) {
                return design->study->covariates[c].name;
            }
        }
    }
    return question->moderator != NULL ? question->moderator->name : NULL;
}

static bool compares_courses(const txs_design *design)
{
    for (size_t s = 0; s < design->num_scenarios; s++) {
        for (size_t d = 0; d < design->study->num_interventions; d++) {
            if (!txs_courses_equal(txs_design_courses(design, s)[d],
                                   txs_design_courses(design, txs_design_against(design, s))[d])) {
                return true;
            }
        }
    }
    return false;
}

static char *say(const txs_design *design, txs_inference inference)
{
    g_autofree char *all = txs_design_words(design, SIZE_MAX);
    g_autofree char *treated =
        design->num_scenarios == 2 ? txs_design_words(design, TXS_TREATED) : NULL;
    g_autofree char *control = treated != NULL ? txs_design_words(design, TXS_CONTROL) : NULL;
    const char *host = host_factor(design);
    if (all == NULL) {
        return g_strdup("did not differ, as no intervention sets the scenarios apart");
    }
    bool by_host =
        host != NULL && (design->question->moderator != NULL || !compares_courses(design));
    g_autofree char *ending = by_host ? g_strconcat(" depending on ", host, NULL) : g_strdup("");
    if (control != NULL && strcmp(treated, all) != 0 && strcmp(control, all) != 0 &&
        strcmp(treated, control) != 0) {
        return g_strconcat("differed between ", treated, " and ", control, ending, NULL);
    }
    const char *given = treated != NULL && control == NULL ? treated : all;
    if (inference == TXS_SHOWS_DIFFERENCE && !by_host) {
        return g_strconcat("differed between those with and without ", given, NULL);
    }
    bool causal = inference == TXS_SHOWS_CAUSE;
    return g_strconcat(causal ? "responded" : "changed", by_host ? " differently" : "",
                       causal ? " to " : " during ", given, ending, NULL);
}

txs_claim txs_claim_of(const txs_analysis *analysis, const txs_effects *effects, GPtrArray *notices)
{
    const txs_design *design = analysis->design;
    const txs_outcome *outcome = analysis->outcome;
    bool shares = effects->reference == TXS_REFERENCE_TOTAL;
    /* Nobody assigned the hosts their covariates, so changing one shows no cause. */
    txs_inference inference =
        compares_courses(design) ? analysis->review.inference : TXS_SHOWS_CHANGE;
    txs_claim claim = {.causal = inference == TXS_SHOWS_CAUSE,
                       .relative =
                           outcome->ids != NULL && txs_recipe_is_compositional(design->recipe) &&
                           (effects->crowded || effects->reference != TXS_REFERENCE_TYPICAL_TAXON),
                       .reference = effects->reference};
    g_autofree char *phrase = say(design, inference);
    const char *qualifier = outcome->kind->qualifier;
    claim.phrase = g_strconcat(phrase,
                               qualifier != NULL ? qualifier
                               : shares          ? ", in their share of the total"
                               : claim.relative  ? ", relative to the community"
                                                 : "",
                               NULL);
    if (claim.relative && !shares && qualifier == NULL) {
        txs_warn(
            notices, "relative_to_community",
            "%s, so these abundances cannot say which taxa truly changed and which were "
            "pushed aside. The result is relative to the community. Total loads would settle it.",
            effects->crowded
                ? "So many taxa moved that the typical one may have moved too"
                : "No composition shift was applied (it needs 20 taxa, and `shift` on)");
    }
    return claim;
}

void txs_claim_clear(txs_claim *claim)
{
    g_clear_pointer(&claim->phrase, g_free);
}
