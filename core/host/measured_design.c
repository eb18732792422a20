#include "core/host/measured_design.h"

#include "core/base/numeric.h"
#include "core/host/thresholds.h"

#include <math.h>

static void list_visits(txs_measured_design *made, const txs_measured_table *measured,
                        const double *values)
{
    const txs_study *study = measured->taxa->study;
    const txs_measurements *table = measured->table;
    txs_study *visits = &made->visits;
    *visits = (txs_study){
        .scale = TXS_SCALE_TRANSFORMED,
        .num_subjects = study->num_subjects,
        .subjects = study->subjects,
        .samples = g_new0(char *, table->num_rows + 1),
        .sample_subjects = g_new(size_t, table->num_rows),
        .sample_times = txs_zeros(table->num_rows),
        .abundance = {g_new0(size_t, table->num_rows + 1), g_new(uint32_t, 1), txs_zeros(0)},
        .time_unit = study->time_unit,
        .num_covariates = study->num_covariates,
        .covariates = study->covariates};
    made->rows = g_new(size_t, table->num_rows);
    for (size_t row = 0; row < table->num_rows; row++) {
        if (measured->kept[row] && (values == NULL || !isnan(values[row]))) {
            size_t i = visits->num_samples++;
            made->rows[i] = row;
            visits->samples[i] = study->subjects[table->subjects[row]];
            visits->sample_subjects[i] = table->subjects[row];
            visits->sample_times[i] = measured->times[row];
        }
    }
}

/* Linear between the subject's samples, and level beyond them. */
static double value_between(const txs_study *study, const double *values, size_t subject,
                            double time)
{
    size_t near = txs_nearest_sample(study, subject, time);
    const double *times = study->sample_times;
    size_t far = time > times[near] ? near + 1 : near - 1;
    while (far < study->num_samples && study->sample_subjects[far] == subject &&
           times[far] == times[near]) {
        far += time > times[near] ? 1 : SIZE_MAX;
    }
    bool between =
        time != times[near] && far < study->num_samples && study->sample_subjects[far] == subject;
    return between ? values[near] + (values[far] - values[near]) * (time - times[near]) /
                                        (times[far] - times[near])
                   : values[near];
}

static double subject_mean(const txs_study *study, const double *values, size_t subject)
{
    double mean = NAN;
    double count = 0;
    for (size_t i = txs_nearest_sample(study, subject, INFINITY) + 1;
         i-- > 0 && study->sample_subjects[i] == subject;) {
        if (!isnan(values[i])) {
            mean = ++count > 1 ? mean + (values[i] - mean) / count : values[i];
        }
    }
    return mean;
}

static double *carry_readings(const txs_study *visits, const txs_measured_table *measured,
                              const double *given)
{
    const txs_study *study = measured->taxa->study;
    double *readings = txs_zeros(visits->num_samples);
    for (size_t i = 0; i < visits->num_samples; i++) {
        size_t subject = visits->sample_subjects[i];
        readings[i] = measured->once
                          ? subject_mean(study, given, subject)
                          : value_between(study, given, subject, visits->sample_times[i]);
    }
    return readings;
}

/* A column of doses becomes the schedule that the samples showed, since other visits would show
 * another. */
static txs_intervention carry_intervention(const txs_study *visits,
                                           const txs_measured_table *measured, size_t d)
{
    const txs_intervention *given = &measured->taxa->study->interventions[d];
    const txs_dosing *dosing = &measured->dosings[d];
    txs_intervention carried = {.name = given->name};
    if (dosing->continuous && given->readings != NULL) {
        carried.readings = carry_readings(visits, measured, given->readings);
        return carried;
    }
    carried.rest = dosing->rest;
    carried.num_courses = dosing->list->len;
    carried.courses = g_memdup2(dosing->list->data, dosing->list->len * sizeof(txs_course));
    for (size_t c = 0; c < carried.num_courses; c++) {
        txs_course *course = &carried.courses[c];
        course->start = txs_elapsed(measured->delays[course->subject], course->start);
        course->end = txs_elapsed(measured->delays[course->subject], course->end);
    }
    return carried;
}

/* A label, such as a plate, holds only for the very visit of its sample. */
static void carry_column(txs_study *visits, const txs_study *study, const txs_covariate *column)
{
    txs_covariate carried = *column;
    carried.values = txs_zeros(visits->num_samples);
    bool known = false;
    for (size_t i = 0; i < visits->num_samples; i++) {
        size_t subject = visits->sample_subjects[i];
        double time = visits->sample_times[i];
        size_t sample = txs_nearest_sample(study, subject, time);
        carried.values[i] = column->levels == NULL
                                ? value_between(study, column->values, subject, time)
                            : study->sample_times[sample] == time ? column->values[sample]
                                                                  : NAN;
        known |= !isnan(carried.values[i]);
    }
    if (known) {
        visits->sample_columns[visits->num_sample_columns++] = carried;
    } else {
        g_free(carried.values);
    }
}

static void carry_over(txs_study *visits, const txs_measured_table *measured)
{
    const txs_study *study = measured->taxa->study;
    visits->interventions = g_new(txs_intervention, study->num_interventions);
    for (size_t d = 0; d < study->num_interventions; d++) {
        visits->interventions[visits->num_interventions++] =
            carry_intervention(visits, measured, d);
    }
    visits->sample_columns = g_new(txs_covariate, study->num_sample_columns);
    for (size_t c = 0; !measured->once && c < study->num_sample_columns; c++) {
        carry_column(visits, study, &study->sample_columns[c]);
    }
}

/* Those of the names that the visits have a column for, in a new list; NULL for NULL. */
static const char **carried_names(const txs_study *visits, const char *const *names)
{
    const char **kept =
        names != NULL ? g_new0(const char *, g_strv_length((char **)names) + 1) : NULL;
    for (size_t k = 0, count = 0; names != NULL && names[k] != NULL; k++) {
        if (txs_study_find_sample_column(visits, names[k]) >= 0) {
            kept[count++] = names[k];
        }
    }
    return kept;
}

static void ask(txs_measured_design *made, const txs_measured_table *measured)
{
    const txs_prepare_options *given = &measured->taxa->options;
    made->options = txs_prepare_defaults();
    made->options.step = given->step;
    made->options.num_covariates = given->num_covariates;
    made->options.covariates = given->covariates;
    made->options.adjust = carried_names(&made->visits, given->adjust);
    made->question = *measured->taxa->question;
    made->question.shift = false;
    made->question.times = measured->once ? g_array_new(FALSE, FALSE, sizeof(double))
                                          : g_array_ref(made->question.times);
}

txs_measured_design *txs_measured_design_new(const txs_measured_table *measured,
                                             const double *values, txs_control control,
                                             GError **error)
{
    g_autoptr(txs_measured_design) made = g_new0(txs_measured_design, 1);
    list_visits(made, measured, values);
    carry_over(&made->visits, measured);
    ask(made, measured);
    bool in_question = false;
    for (size_t i = 0; i < made->visits.num_samples; i++) {
        in_question |= measured->taxa->scope.subjects[made->visits.sample_subjects[i]];
    }
    if (!in_question) {
        txs_add_fault(error, TXS_FIELD("measurements"), "not_measured",
                      "None of the subjects in this comparison was measured.");
        return NULL;
    }
    txs_control half = txs_control_part(control, 0.5);
    made->design =
        txs_design_new(&made->visits, &made->options, &made->question, half, NULL, error);
    if (made->design == NULL) {
        return NULL;
    }
    made->alternative =
        txs_design_alternative(made->design, &made->alternative_columns, half, error);
    return *error == NULL ? g_steal_pointer(&made) : NULL;
}

void txs_measured_design_free(txs_measured_design *measured)
{
    txs_study *visits = &measured->visits;
    g_clear_pointer(&measured->alternative, txs_design_free);
    g_clear_pointer(&measured->design, txs_design_free);
    g_clear_pointer(&measured->alternative_columns, g_ptr_array_unref);
    for (size_t d = 0; d < visits->num_interventions; d++) {
        g_free(visits->interventions[d].readings);
        g_free(visits->interventions[d].courses);
    }
    for (size_t c = 0; c < visits->num_sample_columns; c++) {
        g_free(visits->sample_columns[c].values);
    }
    void *arrays[] = {visits->samples,        visits->sample_subjects,
                      visits->sample_times,   visits->abundance.starts,
                      visits->abundance.taxa, visits->abundance.values,
                      visits->interventions,  visits->sample_columns,
                      measured->rows,         (void *)measured->options.adjust};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++) {
        g_free(arrays[k]);
    }
    g_array_unref(measured->question.times);
    g_free(measured);
}

double *txs_measured_values(const txs_measured_design *measured, const double *values)
{
    size_t rows = txs_design_num_rows(measured->design);
    double *gathered = txs_zeros(rows);
    for (size_t i = 0; i < rows; i++) {
        gathered[i] = values[measured->rows[measured->design->rows[i].sample]];
    }
    return gathered;
}

typedef struct {
    size_t rows;
    size_t known;
    size_t units;     /* that have a value */
    size_t last_unit; /* of those, from 1 */
} cell;

bool txs_measured_design_suits(const txs_measured_design *measured, const double *values)
{
    const txs_design *design = measured->design;
    bool planned = design->terms.calendar.middles.count > 0;
    size_t count = 2 * (planned ? design->num_occasions : 2);
    g_autofree cell *cells = g_new0(cell, count);
    for (size_t i = 0; i < txs_design_num_rows(design); i++) {
        txs_design_row row = design->rows[i];
        size_t visit = planned ? row.occasion
                               : measured->visits.sample_times[row.sample] >
                                     txs_design_start(design, row.member);
        cell *own = &cells[2 * visit + design->exposed[row.member]];
        own->rows++;
        if (!isnan(values[measured->rows[row.sample]])) {
            own->known++;
            own->units += own->last_unit != txs_row_unit(design, i) + 1;
            own->last_unit = txs_row_unit(design, i) + 1;
        }
    }
    bool suits = true;
    for (const cell *own = cells; own < cells + count; own++) {
        suits &= own->known == own->rows ||
                 (2 * own->known >= own->rows && own->units >= TXS_AMPLE_UNITS);
    }
    return suits;
}
