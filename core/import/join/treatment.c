#include "core/import/join/treatment.h"

#include "core/import/join/periods.h"

#include <math.h>
#include <string.h>

txs_treatment_field txs_field_of(size_t index, const char *member)
{
    txs_treatment_field field;
    g_snprintf(field.text, sizeof field.text, "interventions[%zu]%s%s", index,
               *member != '\0' ? "." : "", member);
    return field;
}

void txs_join_add_intervention(txs_join *join, txs_intervention intervention, const char *field)
{
    GArray *list = join->interventions;
    for (guint i = 0; i < list->len && list->len <= TXS_MAX_INTERVENTIONS; i++) {
        if (strcmp(g_array_index(list, txs_intervention, i).name, intervention.name) == 0) {
            txs_add_fault(join->error, TXS_FIELD(field), "repeated",
                          "Two interventions are named %s. Give one another name.",
                          txs_excerpt_of(intervention.name).text);
        }
    }
    if (list->len == TXS_MAX_INTERVENTIONS) {
        txs_add_fault(join->error, TXS_FIELD(field), "too_many_interventions",
                      "A dataset holds at most %zu interventions.", TXS_MAX_INTERVENTIONS);
    }
    g_array_append_val(list, intervention);
}

static int compare_courses(const void *left, const void *right)
{
    const txs_course *first = left;
    const txs_course *second = right;
    const double keys[][2] = {{(double)first->subject, (double)second->subject},
                              {first->start, second->start},
                              {first->end, second->end},
                              {first->dose, second->dose}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1]) {
            return keys[i][0] < keys[i][1] ? -1 : 1;
        }
    }
    return 0;
}

/* Whether some sample is taken after a course began. */
static bool reaches_a_sample(const txs_study *study, const txs_intervention *item)
{
    g_autofree double *lasts = g_new(double, study->num_subjects);
    for (size_t i = 0; i < study->num_samples; i++) {
        lasts[study->sample_subjects[i]] = study->sample_times[i];
    }
    for (size_t c = 0; c < item->num_courses; c++) {
        if (item->courses[c].start < lasts[item->courses[c].subject]) {
            return true;
        }
    }
    return false;
}

void txs_join_add_courses(txs_join *join, const char *name, GArray *courses, const char *field)
{
    g_array_sort(courses, compare_courses);
    txs_intervention item = {.name = g_strdup(name)};
    size_t count = 0;
    item.courses = g_array_steal(courses, &count);
    g_array_unref(courses);
    bool ordered = true;
    for (size_t c = 0; c < count; c++) {
        txs_course course = item.courses[c];
        if (course.end < course.start && ordered) {
            ordered = txs_add_fault(join->error, TXS_FIELD(field), "ends_before_start",
                                    "%s ends at %g, before it starts at %g.", name, course.end,
                                    course.start);
        }
        if (c == 0 || compare_courses(&course, &item.courses[item.num_courses - 1]) != 0) {
            item.courses[item.num_courses++] = course;
        }
    }
    if (item.num_courses < count) {
        txs_note(join->notices, "courses_repeated",
                 "Courses of %s that repeat another exactly count once (%zu).", name,
                 count - item.num_courses);
    }
    if (!reaches_a_sample(join->study, &item)) {
        txs_warn(join->notices, "never_given",
                 "No sample was taken after %s began. Are its times in the samples' unit?", name);
    }
    txs_join_add_intervention(join, item, field);
}

const char *txs_treatment_cell(const txs_treatment *item, size_t i)
{
    return item->rows[i] != TXS_NO_MATCH ? txs_cell(item->column, item->rows[i]) : "";
}

const char *txs_treatment_present_cell(const txs_treatment *item, size_t i)
{
    return item->present[i] != TXS_NO_MATCH ? txs_treatment_cell(item, i) : "";
}

txs_place txs_treatment_place(const txs_treatment *item, const txs_treatment_field *field)
{
    return (txs_place){field->text, item->column->sheet->name, 0, item->column->name};
}

void txs_add_arm(const txs_treatment *item, const char *name, const double *doses)
{
    txs_join *join = item->join;
    GArray *courses = g_array_new(FALSE, FALSE, sizeof(txs_course));
    g_autoptr(GPtrArray) unstarted = g_ptr_array_new();
    for (size_t s = 0; s < item->count; s++) {
        txs_stint part = item->stints[s];
        txs_course course = {part.subject, txs_join_time(join, part.start, part.subject),
                             txs_join_time(join, part.end, part.subject),
                             doses != NULL ? doses[s] : 1};
        if (course.dose != 0 && course.start == INFINITY) {
            g_ptr_array_add(unstarted, join->study->subjects[part.subject]);
        } else if (course.dose != 0) {
            g_array_append_val(courses, course);
        }
    }
    if (doses != NULL && unstarted->len > 0) {
        g_autofree char *examples = txs_name_examples(unstarted);
        txs_add_fault(join->error, TXS_FIELD(txs_field_of(item->index, "after").text), "empty_cell",
                      "Some treated subjects have no start in the column %s: %s.",
                      item->request->after.text, examples);
    } else {
        txs_note_names(join->notices, NULL, "subjects_untreated", unstarted,
                       "Subjects without a start count as untreated");
    }
    txs_join_add_courses(join, name, courses, txs_field_of(item->index, "until").text);
}

void txs_add_values(const txs_treatment *item, const char *name, double *values)
{
    if (item->stints != NULL) {
        txs_add_arm(item, name, values);
        g_free(values);
        return;
    }
    txs_join_clear_baselines(item->join, item->column, values, item->request->first_sample,
                             txs_field_of(item->index, "first_sample").text);
    txs_join_add_intervention(item->join,
                              (txs_intervention){.name = g_strdup(name), .readings = values},
                              txs_field_of(item->index, "name").text);
}

bool txs_is_among(const txs_treatment *item, const char *level, const char *const *labels)
{
    for (; labels != NULL && *labels != NULL; labels++) {
        if (strcmp(level, *labels) == 0 || txs_parse_number(level, item->column->mark) ==
                                               txs_parse_number(*labels, TXS_MARK_PLAIN)) {
            return true;
        }
    }
    return false;
}

void txs_add_indicator(const txs_treatment *item, const char *name, const char *const *levels)
{
    double *values = g_new(double, item->count);
    for (size_t i = 0; i < item->count; i++) {
        values[i] = txs_is_missing(txs_treatment_cell(item, i))
                        ? NAN
                        : (double)txs_is_among(item, txs_treatment_cell(item, i), levels);
    }
    txs_add_values(item, name, values);
}
