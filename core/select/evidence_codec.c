/* The stored form of evidence: a record whose fields are named after those of txs_evidence. */
#include "core/base/record.h"
#include "core/select/evidence.h"

#include <math.h>

enum {
    FIRST_VERSION = 1,
    EVIDENCE_VERSION = 2,
};

#define DOUBLES_IN(type, count) (sizeof(type) / sizeof(double) * (count))

void txs_evidence_free(txs_evidence *evidence)
{
    g_strfreev(evidence->taxa);
    g_strfreev(evidence->labels);
    g_free(evidence->times);
    g_free(evidence->overall);
    g_free(evidence->effects);
    g_free(evidence->mirrors);
    g_free(evidence->candidates);
    g_free(evidence->least_q);
    txs_claim_clear(&evidence->claim);
    g_clear_pointer(&evidence->clades, txs_clades_free);
    g_free(evidence);
}

GBytes *txs_evidence_encode(const txs_evidence *evidence)
{
    size_t cells = evidence->num_times * evidence->num_taxa;
    GVariantDict *record = txs_record_new("evidence", EVIDENCE_VERSION);
    txs_record_put_size(record, "num_times", evidence->num_times);
    txs_record_put_size(record, "num_taxa", evidence->num_taxa);
    txs_record_put_size(record, "num_splits", evidence->num_splits);
    txs_record_put_texts(record, "taxa", evidence->taxa, evidence->num_taxa);
    txs_record_put_texts(record, "labels", evidence->labels, evidence->num_taxa);
    txs_record_put_numbers(record, "times", (double *)evidence->times,
                           DOUBLES_IN(txs_time_facts, evidence->num_times));
    txs_record_put_numbers(record, "overall", (double *)evidence->overall,
                           DOUBLES_IN(txs_taxon_facts, evidence->num_taxa));
    txs_record_lend_array(record, "effects", "d", evidence->effects, cells * sizeof(txs_effect));
    txs_record_lend_array(record, "mirrors", "d", evidence->mirrors,
                          cells * evidence->num_splits * sizeof(double));
    txs_record_lend_array(record, "candidates", "d", evidence->candidates,
                          cells * sizeof(txs_peak_candidate));
    txs_record_put_number(record, "start", evidence->start);
    txs_record_put_number(record, "largest_effect", evidence->largest_effect);
    txs_record_put_size(record, "causal", evidence->claim.causal);
    txs_record_put_size(record, "relative", evidence->claim.relative);
    txs_record_put_text(record, "reference", txs_reference_names[evidence->claim.reference]);
    txs_record_put_text(record, "phrase", evidence->claim.phrase);
    txs_clades_put(record, evidence->clades);
    return txs_record_finish(record);
}

/* A taxon's facts in the first version, which knew its shares at one peak only. */
typedef struct {
    double p;
    double peak;
    double causal;
    double shares[2]; /* before, and at the peak */
    double prevalences[2];
    double least_prevalence;
} first_facts;

static void read_first_version(txs_reader *reader, txs_evidence *evidence)
{
    size_t taxa = evidence->num_taxa;
    g_autofree first_facts *facts =
        (first_facts *)txs_reader_numbers(reader, "overall", DOUBLES_IN(first_facts, taxa));
    g_autofree double *controls = txs_reader_numbers(reader, "control_shares", 2 * taxa);
    bool logarithmic = txs_reader_size(reader, "logarithmic") != 0;
    size_t cells = reader->damaged ? 0 : evidence->num_times * taxa;
    evidence->overall = g_new(txs_taxon_facts, MIN(cells, taxa));
    evidence->candidates = g_new(txs_peak_candidate, cells);
    evidence->start = NAN;
    for (size_t cell = 0; cell < cells; cell++) {
        size_t j = cell % taxa;
        size_t time = cell / taxa;
        const txs_effect *own = &evidence->effects[cell];
        txs_occurrence known[] = {
            {{facts[j].shares[0], controls[2 * j]}, {facts[j].prevalences[0], NAN}},
            {{facts[j].shares[1], controls[2 * j + 1]}, {facts[j].prevalences[1], NAN}},
            {{NAN, NAN}, {NAN, NAN}}};
        bool peak = facts[j].peak == (double)time;
        evidence->overall[j] = (txs_taxon_facts){facts[j].p, facts[j].causal, NAN, known[0], NAN};
        evidence->candidates[cell] = (txs_peak_candidate){
            own->effect - own->reference,
            own->se,
            logarithmic && !(facts[j].least_prevalence < 0.5) ? 1 / G_LN2 : NAN,
            0,
            peak,
            known[2 - peak],
            NAN};
    }
}

txs_evidence *txs_evidence_decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "evidence", EVIDENCE_VERSION, error)) {
        return NULL;
    }
    g_autoptr(txs_evidence) evidence = g_new0(txs_evidence, 1);
    size_t times = evidence->num_times = txs_reader_size(&reader, "num_times");
    size_t taxa = evidence->num_taxa = txs_reader_size(&reader, "num_taxa");
    evidence->num_splits = txs_reader_size(&reader, "num_splits");
    evidence->taxa = txs_reader_texts(&reader, "taxa", taxa);
    evidence->labels = txs_reader_texts(&reader, "labels", taxa);
    evidence->times =
        (txs_time_facts *)txs_reader_numbers(&reader, "times", DOUBLES_IN(txs_time_facts, times));
    evidence->effects =
        (txs_effect *)txs_reader_numbers(&reader, "effects", DOUBLES_IN(txs_effect, times * taxa));
    evidence->mirrors = txs_reader_numbers(&reader, "mirrors", times * taxa * evidence->num_splits);
    if (reader.version == FIRST_VERSION) {
        read_first_version(&reader, evidence);
    } else {
        evidence->overall = (txs_taxon_facts *)txs_reader_numbers(
            &reader, "overall", DOUBLES_IN(txs_taxon_facts, taxa));
        evidence->candidates = (txs_peak_candidate *)txs_reader_numbers(
            &reader, "candidates", DOUBLES_IN(txs_peak_candidate, times * taxa));
        evidence->start = txs_reader_number(&reader, "start");
    }
    evidence->largest_effect = txs_reader_number(&reader, "largest_effect");
    evidence->claim =
        (txs_claim){txs_reader_size(&reader, "causal") != 0,
                    txs_reader_size(&reader, "relative") != 0, txs_reader_text(&reader, "phrase"),
                    (txs_reference)txs_reader_choice(&reader, "reference", txs_reference_names)};
    evidence->clades = txs_clades_read(&reader, taxa);
    reader.damaged |= times == 0 || taxa == 0;
    return txs_reader_check(&reader, error) ? g_steal_pointer(&evidence) : NULL;
}
