/* The stored form of a study: a record whose fields are named after those of txs_study. */
#include "core/base/record.h"
#include "core/study/study.h"

enum {
    STUDY_VERSION = 3, /* docs/server/storage.md says what the earlier ones lack */
    COURSE_FIELDS = 4  /* subject, start, end, dose */
};

static void put_intervention(GVariantDict *record, const txs_study *study, size_t i)
{
    const txs_intervention *item = &study->interventions[i];
    txs_record_put_text(record, txs_item_field("interventions", i, "name").text, item->name);
    if (item->readings != NULL) {
        txs_record_put_numbers(record, txs_item_field("interventions", i, "readings").text,
                               item->readings, study->num_samples);
        return;
    }
    g_autofree double *courses = g_new(double, (item->num_courses * COURSE_FIELDS));
    for (size_t c = 0; c < item->num_courses; c++) {
        double *row = courses + c * COURSE_FIELDS;
        row[0] = (double)item->courses[c].subject;
        row[1] = item->courses[c].start;
        row[2] = item->courses[c].end;
        row[3] = item->courses[c].dose;
    }
    txs_record_put_size(record, txs_item_field("interventions", i, "num_courses").text,
                        item->num_courses);
    txs_record_put_numbers(record, txs_item_field("interventions", i, "courses").text, courses,
                           item->num_courses * COURSE_FIELDS);
}

static void put_design(GVariantDict *record, const txs_study *study)
{
    txs_record_put_text(record, "group", study->group);
    txs_record_put_text(record, "suspected_group", study->suspected_group);
    if (study->other_suspects != NULL) {
        txs_record_put_list(record, "other_suspects", study->other_suspects);
    }
    txs_record_put_size(record, "ungrouped", study->ungrouped);
    txs_record_put_size(record, "randomised", study->randomised);
    txs_record_put_text(record, "site_column", study->site_column);
    txs_record_put_text(record, "site_owner", study->site_owner);
    txs_record_put_text(record, "site", study->site);
}

GBytes *txs_study_encode(const txs_study *study)
{
    GVariantDict *record = txs_record_new("study", STUDY_VERSION);
    txs_record_put_text(record, "scale", txs_scale_names[study->scale]);
    txs_record_put_size(record, "num_taxa", study->num_taxa);
    txs_record_put_texts(record, "taxa", study->taxa, study->num_taxa);
    if (study->labels != NULL) {
        txs_record_put_texts(record, "labels", study->labels, study->num_taxa);
    }
    txs_record_put_size(record, "num_ranks", study->num_ranks);
    if (study->num_ranks > 0) {
        txs_record_put_texts(record, "ranks", study->ranks, study->num_ranks);
        txs_record_put_texts(record, "lineages", study->lineages,
                             study->num_taxa * study->num_ranks);
    }
    txs_record_put_size(record, "num_subjects", study->num_subjects);
    txs_record_put_texts(record, "subjects", study->subjects, study->num_subjects);
    txs_record_put_size(record, "num_samples", study->num_samples);
    txs_record_put_texts(record, "samples", study->samples, study->num_samples);
    txs_record_put_sizes(record, "sample_subjects", study->sample_subjects, study->num_samples);
    txs_record_put_numbers(record, "sample_times", study->sample_times, study->num_samples);
    if (study->loads != NULL) {
        txs_record_put_numbers(record, "loads", study->loads, study->num_samples);
    }
    size_t entries = study->abundance.starts[study->num_samples];
    txs_record_put_sizes(record, "abundance.starts", study->abundance.starts,
                         study->num_samples + 1);
    txs_record_lend_array(record, "abundance.taxa", "u", study->abundance.taxa,
                          entries * sizeof(uint32_t));
    txs_record_lend_array(record, "abundance.values", "d", study->abundance.values,
                          entries * sizeof(double));
    txs_record_put_size(record, "num_interventions", study->num_interventions);
    for (size_t i = 0; i < study->num_interventions; i++) {
        put_intervention(record, study, i);
    }
    txs_columns_put(record, "covariates", study->covariates, study->num_covariates,
                    study->num_subjects);
    txs_columns_put(record, "sample_columns", study->sample_columns, study->num_sample_columns,
                    study->num_samples);
    txs_record_put_text(record, "time_unit", study->time_unit);
    put_design(record, study);
    if (study->tree != NULL) {
        txs_tree_put(record, study->tree);
    }
    if (study->measurements != NULL) {
        txs_measurements_put(record, study->measurements);
    }
    return txs_record_finish(record);
}

static void read_intervention(txs_reader *reader, txs_study *study, size_t i)
{
    txs_intervention *item = &study->interventions[i];
    item->name = txs_reader_text(reader, txs_item_field("interventions", i, "name").text);
    txs_field_name readings = txs_item_field("interventions", i, "readings");
    if (txs_reader_has(reader, readings.text)) {
        item->readings = txs_reader_numbers(reader, readings.text, study->num_samples);
        return;
    }
    size_t count = txs_reader_size(reader, txs_item_field("interventions", i, "num_courses").text);
    reader->damaged |= count > G_MAXUINT32;
    g_autofree double *courses = txs_reader_numbers(
        reader, txs_item_field("interventions", i, "courses").text, count * COURSE_FIELDS);
    item->num_courses = reader->damaged ? 0 : count;
    item->courses = g_new0(txs_course, item->num_courses);
    for (size_t c = 0; c < item->num_courses && !reader->damaged; c++) {
        const double *row = courses + c * COURSE_FIELDS;
        reader->damaged = !(row[0] >= 0 && row[0] < (double)study->num_subjects);
        item->courses[c] =
            (txs_course){reader->damaged ? 0 : (size_t)row[0], row[1], row[2], row[3]};
    }
}

static void read_abundance(txs_reader *reader, txs_study *study)
{
    txs_abundance *table = &study->abundance;
    table->starts = txs_reader_sizes(reader, "abundance.starts", study->num_samples + 1);
    if (reader->damaged) {
        return;
    }
    size_t entries = table->starts[study->num_samples];
    table->taxa = txs_reader_indices(reader, "abundance.taxa", entries);
    table->values = txs_reader_numbers(reader, "abundance.values", entries);
    bool damaged = reader->damaged;
    for (size_t i = 0; i < study->num_samples && !damaged; i++) {
        damaged = table->starts[i] > table->starts[i + 1] ||
                  study->sample_subjects[i] >= study->num_subjects;
    }
    for (size_t i = 0; i < entries && !damaged; i++) {
        damaged = table->taxa[i] >= study->num_taxa;
    }
    reader->damaged = damaged;
}

static void read_design(txs_reader *reader, txs_study *study)
{
    study->group = txs_reader_optional_text(reader, "group");
    study->suspected_group = txs_reader_optional_text(reader, "suspected_group");
    if (reader->version < 3) {
        return;
    }
    if (txs_reader_has(reader, "other_suspects")) {
        study->other_suspects = txs_reader_list(reader, "other_suspects");
    }
    study->ungrouped = txs_reader_size(reader, "ungrouped") != 0;
    study->randomised = txs_reader_size(reader, "randomised") != 0;
    study->site_owner = txs_reader_optional_text(reader, "site_owner");
    study->site_column = txs_reader_optional_text(reader, "site_column");
    study->site = txs_reader_optional_text(reader, "site");
}

txs_study *txs_study_decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "study", STUDY_VERSION, error)) {
        return NULL;
    }
    g_autoptr(txs_study) study = txs_study_new();
    study->scale = (txs_scale)txs_reader_choice(&reader, "scale", txs_scale_names);
    study->num_taxa = txs_reader_size(&reader, "num_taxa");
    study->taxa = txs_reader_texts(&reader, "taxa", study->num_taxa);
    if (txs_reader_has(&reader, "labels")) {
        study->labels = txs_reader_texts(&reader, "labels", study->num_taxa);
    }
    study->num_ranks = txs_reader_size(&reader, "num_ranks");
    if (study->num_ranks > 0) {
        study->ranks = txs_reader_texts(&reader, "ranks", study->num_ranks);
        study->lineages = txs_reader_texts(&reader, "lineages", study->num_taxa * study->num_ranks);
    }
    study->num_subjects = txs_reader_size(&reader, "num_subjects");
    study->subjects = txs_reader_texts(&reader, "subjects", study->num_subjects);
    study->num_samples = txs_reader_size(&reader, "num_samples");
    study->samples = txs_reader_texts(&reader, "samples", study->num_samples);
    study->sample_subjects = txs_reader_sizes(&reader, "sample_subjects", study->num_samples);
    study->sample_times = txs_reader_numbers(&reader, "sample_times", study->num_samples);
    if (txs_reader_has(&reader, "loads")) {
        study->loads = txs_reader_numbers(&reader, "loads", study->num_samples);
    }
    read_abundance(&reader, study);

    study->num_interventions = txs_reader_item_count(&reader, "num_interventions");
    study->interventions = g_new0(txs_intervention, study->num_interventions);
    for (size_t i = 0; i < study->num_interventions; i++) {
        read_intervention(&reader, study, i);
    }
    study->covariates =
        txs_columns_read(&reader, "covariates", study->num_subjects, &study->num_covariates);
    if (reader.version >= 2) {
        study->sample_columns = txs_columns_read(&reader, "sample_columns", study->num_samples,
                                                 &study->num_sample_columns);
    }
    study->time_unit = txs_reader_optional_text(&reader, "time_unit");
    read_design(&reader, study);
    study->tree = txs_tree_read(&reader, study->num_taxa);
    study->measurements = txs_measurements_read(&reader, study->num_subjects);
    return txs_reader_check(&reader, error) ? g_steal_pointer(&study) : NULL;
}
