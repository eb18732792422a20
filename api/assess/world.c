#include "api/assess/world.h"

#include <stddef.h>

typedef enum {
    COUNT,
    NUMBER,
    FLAG,
    CHOICE,
} field_kind;

typedef struct {
    const char *name;
    size_t offset;
    field_kind kind;
    const char *const *choices;
} field;

#define FIELD(name) #name, offsetof(txs_simulation, name)
static const field fields[] = {
    {FIELD(taxa), COUNT, NULL},         {FIELD(subjects), COUNT, NULL},
    {FIELD(controls), COUNT, NULL},     {FIELD(steps), COUNT, NULL},
    {FIELD(burn_in), COUNT, NULL},      {FIELD(first_start), COUNT, NULL},
    {FIELD(last_start), COUNT, NULL},   {FIELD(min_length), COUNT, NULL},
    {FIELD(max_length), COUNT, NULL},   {FIELD(dose), CHOICE, txs_dose_names},
    {FIELD(missed), NUMBER, NULL},      {FIELD(cage_size), COUNT, NULL},
    {FIELD(cage_share), NUMBER, NULL},  {FIELD(responders), COUNT, NULL},
    {FIELD(effect), NUMBER, NULL},      {FIELD(effect_lags), COUNT, NULL},
    {FIELD(min_delay), COUNT, NULL},    {FIELD(max_delay), COUNT, NULL},
    {FIELD(upward), FLAG, NULL},        {FIELD(threshold), NUMBER, NULL},
    {FIELD(response_sd), NUMBER, NULL}, {FIELD(host), CHOICE, txs_host_kind_names},
    {FIELD(host_share), NUMBER, NULL},  {FIELD(host_effect), NUMBER, NULL},
    {FIELD(persistence), NUMBER, NULL}, {FIELD(links), CHOICE, txs_links_names},
    {FIELD(link_lags), COUNT, NULL},    {FIELD(link_strength), NUMBER, NULL},
    {FIELD(noise_sd), NUMBER, NULL},    {FIELD(alpha), NUMBER, NULL},
    {FIELD(noise_df), NUMBER, NULL},    {FIELD(taxon_sd), NUMBER, NULL},
    {FIELD(subject_sd), NUMBER, NULL},  {FIELD(arm_sd), NUMBER, NULL},
    {FIELD(drift_sd), NUMBER, NULL},    {FIELD(min_depth), NUMBER, NULL},
    {FIELD(max_depth), NUMBER, NULL},   {FIELD(treated_depth), NUMBER, NULL},
    {FIELD(min_size), NUMBER, NULL},    {FIELD(max_size), NUMBER, NULL},
    {FIELD(loads), FLAG, NULL},         {FIELD(doubling_gaps), FLAG, NULL},
    {FIELD(not_carried), NUMBER, NULL}, {FIELD(detection_limit), NUMBER, NULL},
};

G_STATIC_ASSERT(sizeof(txs_dose) == sizeof(unsigned));

void txs_simulation_read(txs_simulation *settings, const json_t *spec)
{
    for (const field *row = fields; row < fields + G_N_ELEMENTS(fields); row++) {
        const json_t *value = json_object_get(spec, row->name);
        void *member = (char *)settings + row->offset;
        if (row->kind == COUNT && json_is_number(value)) {
            *(size_t *)member = (size_t)json_number_value(value);
        } else if (row->kind == NUMBER && json_is_number(value)) {
            *(double *)member = json_number_value(value);
        } else if (row->kind == FLAG && json_is_boolean(value)) {
            *(bool *)member = json_is_true(value);
        } else if (row->kind == CHOICE && json_is_string(value)) {
            *(unsigned *)member = (unsigned)txs_find_name(row->choices, json_string_value(value));
        }
    }
}

static json_t *value_of(const field *row, const void *member)
{
    switch (row->kind) {
    case COUNT:
        return txs_json_size(*(const size_t *)member);
    case NUMBER:
        return txs_json_number(*(const double *)member);
    case FLAG:
        return json_boolean(*(const bool *)member);
    default:
        return json_string(row->choices[*(const unsigned *)member]);
    }
}

void txs_simulation_write(const txs_simulation *settings, json_t *spec)
{
    for (const field *row = fields; row < fields + G_N_ELEMENTS(fields); row++) {
        json_object_set_new(spec, row->name, value_of(row, (const char *)settings + row->offset));
    }
}

txs_cost txs_simulation_cost(const txs_simulation *settings)
{
    const double operations_per_count = 6000;
    const double bytes_per_count = 3 * 12; /* the study, and two copies while it is stored */
    double taxa = (double)settings->taxa;
    double length = (double)(settings->burn_in + settings->steps);
    double rows = (double)settings->subjects * length;
    double links =
        settings->links == TXS_LINKS_NONE ? 0 : (double)settings->link_lags * taxa * taxa;
    return (txs_cost){
        .bytes = rows * (taxa * bytes_per_count + 200) + 8 * (links + length * taxa),
        .operations = rows * (taxa * operations_per_count + 2 * links) + 4000 * links,
    };
}
