#include "core/design/courses.h"

#include "core/base/numeric.h"
#include "core/design/knots.h"

#include <math.h>

GArray *txs_course_list_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(txs_course));
}

static int by_subject_and_start(const void *left, const void *right)
{
    const txs_course *first = left;
    const txs_course *second = right;
    if (first->subject != second->subject) {
        return first->subject > second->subject ? 1 : -1;
    }
    return (first->start > second->start) - (first->start < second->start);
}

void txs_course_list_tidy(GArray *list)
{
    txs_put_in_order(list, by_subject_and_start);
    txs_course *items = (txs_course *)list->data;
    guint kept = 0;
    for (guint i = 0; i < list->len; i++) {
        txs_course *last = kept > 0 ? &items[kept - 1] : NULL;
        if (last != NULL && last->subject == items[i].subject && last->dose == items[i].dose &&
            txs_elapsed(last->end, items[i].start) == 0) {
            last->end = items[i].end;
        } else {
            items[kept++] = items[i];
        }
    }
    g_array_set_size(list, kept);
}

GArray *txs_course_list_splice(txs_courses past, double origin, txs_courses next)
{
    GArray *list = txs_course_list_new();
    for (size_t c = 0, begun = txs_courses_begun(past, origin); c < begun; c++) {
        const txs_course *own = &past.items[c];
        txs_course course = {0, own->start, MIN(own->end, origin), own->dose};
        g_array_append_val(list, course);
    }
    for (size_t c = 0; c < next.count; c++) {
        const txs_course *own = &next.items[c];
        txs_course course = {0, origin + own->start, origin + own->end, own->dose};
        g_array_append_val(list, course);
    }
    txs_course_list_tidy(list);
    return list;
}

txs_courses txs_courses_in(const GArray *list)
{
    return (txs_courses){(const txs_course *)list->data, list->len};
}

txs_courses *txs_courses_in_each(const GPtrArray *lists)
{
    txs_courses *each = g_new0(txs_courses, lists->len + 1);
    for (size_t k = 0; k < lists->len; k++) {
        each[k] = txs_courses_in(lists->pdata[k]);
    }
    return each;
}

size_t txs_courses_begun(txs_courses courses, double time)
{
    size_t begun = 0;
    for (size_t end = courses.count; begun < end;) {
        size_t middle = (begun + end) / 2;
        if (txs_elapsed(courses.items[middle].start, time) > 0) {
            begun = middle + 1;
        } else {
            end = middle;
        }
    }
    return begun;
}

double txs_courses_first_start(txs_courses courses)
{
    return courses.count > 0 ? courses.items[0].start : INFINITY;
}

double txs_courses_dose(txs_courses courses, double time)
{
    double dose = 0;
    for (size_t c = txs_courses_begun(courses, time); c-- > 0;) {
        dose += txs_elapsed(courses.items[c].end, time) <= 0 ? courses.items[c].dose : 0;
    }
    return dose;
}

bool txs_courses_overlap(txs_courses courses, const txs_course *other)
{
    size_t begun = txs_courses_begun(courses, other->end);
    return (begun < courses.count && courses.items[begun].start == other->start) ||
           (begun > 0 && courses.items[begun - 1].end > other->start) ||
           (begun > 0 && courses.items[begun - 1].start == other->start);
}

double txs_courses_peak(txs_courses courses, double rest)
{
    double peak = rest;
    for (size_t c = 0; c < courses.count; c++) {
        peak =
            fabs(courses.items[c].dose - rest) > fabs(peak - rest) ? courses.items[c].dose : peak;
    }
    return peak;
}

bool txs_courses_equal(txs_courses left, txs_courses right)
{
    bool equal = left.count == right.count;
    for (size_t c = 0; equal && c < left.count; c++) {
        equal = left.items[c].start == right.items[c].start &&
                left.items[c].end == right.items[c].end &&
                left.items[c].dose == right.items[c].dose;
    }
    return equal;
}

bool txs_spans_agree(double left, double right, double share)
{
    double longer = MAX(fabs(left), fabs(right));
    return left == right || (isfinite(longer) && fabs(left - right) <= share * longer);
}

double txs_middle_value(GArray *values)
{
    txs_sort((double *)values->data, values->len);
    return values->len > 0 ? g_array_index(values, double, (values->len - 1) / 2) : NAN;
}
