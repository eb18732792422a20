#include "server/cli/run_terminal.h"

#include "api/base/writer.h"

#include <stdio.h>
#include <unistd.h>

#define BAR_WIDTH 30
#define REDRAW_MICROSECONDS 50000
#define MOST_REMEDIES 8
#define CLEAR_LINE "\r\033[K"

static char *json_text(const json_t *value)
{
    g_autoptr(GBytes) text = txs_json_dump(value);
    return g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}

/* Takes the event's reference. */
static void print_event(json_t *event)
{
    g_autofree char *line = json_text(event);
    fprintf(stderr, "%s\n", line);
    json_decref(event);
}

static void draw(txs_progress_bar *bar, double fraction)
{
    bar->drawn = g_get_monotonic_time();
    if (bar->json) {
        print_event(json_pack("{s:s, s:s, s:o}", "event", "progress", "type", bar->label,
                              "progress", txs_json_number(fraction)));
        return;
    }
    double elapsed = (double)(bar->drawn - bar->began) / G_USEC_PER_SEC;
    g_autofree char *filled = g_strnfill((size_t)(fraction * BAR_WIDTH), '#');
    g_autofree char *estimate = NULL;
    if (elapsed > 2 && fraction > 0.1) {
        double left = elapsed * (1 - fraction) / fraction;
        estimate = left < 100 ? g_strdup_printf(", about %.0f s left", left)
                              : g_strdup_printf(", about %.0f min left", left / 60);
    }
    fprintf(stderr, CLEAR_LINE "%s [%-*s] %3.0f%%%s", bar->label, BAR_WIDTH, filled, 100 * fraction,
            estimate != NULL ? estimate : "");
}

txs_progress_bar txs_progress_bar_begin(const char *label, txs_voice voice)
{
    txs_progress_bar bar = {.json = voice.json, .began = g_get_monotonic_time()};
    bool terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    if (!voice.quiet && (voice.json || terminal)) {
        bar.label = label;
        draw(&bar, 0);
    }
    return bar;
}

void txs_progress_bar_show(txs_progress_bar *bar, double fraction)
{
    if (bar->label != NULL && g_get_monotonic_time() - bar->drawn >= REDRAW_MICROSECONDS) {
        draw(bar, fraction);
    }
}

void txs_progress_bar_end(const txs_progress_bar *bar)
{
    if (bar->label != NULL && !bar->json) {
        fputs(CLEAR_LINE, stderr);
    }
}

/* Messages quote the user's files, whose control characters must not steer the terminal. */
static void print_line(const char *prefix, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) line = g_string_new(prefix);
    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(line, g_unichar_iscntrl(character) ? ' ' : character);
    }
    fprintf(stderr, "%s\n", line->str);
}

static char *field_under(const char *parent, const char *field)
{
    return parent != NULL ? g_strconcat(parent, ".", field, NULL) : g_strdup(field);
}

/* A line per field, with its values. */
static void print_remedies(const json_t *diagnostic, const char *parent)
{
    const json_t *remedies = json_object_get(diagnostic, "remedies");
    for (size_t first = 0, k = 0; first < json_array_size(remedies); first = k) {
        const char *own = txs_json_get_text(json_array_get(remedies, first), "field");
        g_autofree char *field = field_under(parent, own);
        g_autoptr(GString) text = g_string_new(field);
        for (; g_strcmp0(txs_json_get_text(json_array_get(remedies, k), "field"), own) == 0; k++) {
            if (k - first < MOST_REMEDIES) {
                g_autofree char *value =
                    json_text(json_object_get(json_array_get(remedies, k), "value"));
                g_string_append_printf(text, "%s%s", k > first ? " or " : ": ", value);
            }
        }
        if (k - first > MOST_REMEDIES) {
            g_string_append_printf(text, " or one of %zu more", k - first - MOST_REMEDIES);
        }
        print_line("  for ", text->str);
    }
}

void txs_print_notices(const json_t *result, const char *parent, txs_voice voice)
{
    json_t *notices = json_object_get(result, "notices");
    if (voice.quiet || json_array_size(notices) == 0) {
        return;
    }
    if (voice.json) {
        print_event(
            json_pack("{s:s, s:s?, s:O}", "event", "notices", "field", parent, "notices", notices));
        return;
    }
    for (size_t i = 0; i < json_array_size(notices); i++) {
        print_line("note: ", txs_json_get_text(json_array_get(notices, i), "message"));
        print_remedies(json_array_get(notices, i), parent);
    }
}

void txs_print_hint(const char *text, txs_voice voice)
{
    if (!voice.quiet && !voice.json) {
        print_line("note: ", text);
    }
}

static void print_fault(const txs_diagnostic *fault, const char *parent)
{
    /* The importer's sentences say themselves where in a file the fault lies. */
    bool placed = fault->file != NULL && strstr(fault->message, fault->file) != NULL;
    g_autoptr(GString) text = g_string_new(placed ? NULL : fault->file);
    if (!placed && fault->row > 0) {
        g_string_append_printf(text, "%srow %zu", text->len > 0 ? ", " : "", fault->row);
    }
    if (!placed && fault->column != NULL) {
        g_string_append_printf(text, "%scolumn %s", text->len > 0 ? ", " : "", fault->column);
    }
    if (fault->field != NULL && fault->field[0] != '\0') {
        g_autofree char *field = field_under(parent, fault->field);
        g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", field);
    }
    g_string_append_printf(text, "%s%s", text->len > 0 ? ": " : "", fault->message);
    print_line("error: ", text->str);
}

void txs_print_error(const GError *error, const char *parent, txs_voice voice)
{
    g_autoptr(json_t) problem = txs_json_problem(error);
    if (voice.json) {
        print_event(
            json_pack("{s:s, s:s?, s:O}", "event", "error", "field", parent, "problem", problem));
        return;
    }
    const GPtrArray *faults = txs_error_faults(error);
    if (faults == NULL) {
        print_line("error: ", error->message);
        return;
    }
    for (size_t i = 0; i < faults->len; i++) {
        print_fault(faults->pdata[i], parent);
        print_remedies(json_array_get(json_object_get(problem, "errors"), i), parent);
    }
    if (txs_error_fault_count(error) > faults->len) {
        fprintf(stderr, "and %zu more\n", txs_error_fault_count(error) - faults->len);
    }
}
