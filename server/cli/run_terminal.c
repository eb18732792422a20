#include "server/cli/run_terminal.h"

#include <stdio.h>
#include <unistd.h>

#define BAR_WIDTH 30
#define REDRAW_MICROSECONDS 50000
#define CLEAR_LINE "\r\033[K"

static void draw(txs_progress_bar *bar, double fraction)
{
    bar->drawn = g_get_monotonic_time();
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

txs_progress_bar txs_progress_bar_begin(const char *label, bool quiet)
{
    txs_progress_bar bar = {.began = g_get_monotonic_time()};
    if (!quiet && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0) {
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
    if (bar->label != NULL) {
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

void txs_print_notices(const json_t *result)
{
    const json_t *notices = json_object_get(result, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++) {
        print_line("note: ", txs_json_get_text(json_array_get(notices, i), "message"));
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
        g_string_append_printf(text, "%s%s%s%s", text->len > 0 ? ", " : "",
                               parent != NULL ? parent : "", parent != NULL ? "." : "",
                               fault->field);
    }
    g_string_append_printf(text, "%s%s", text->len > 0 ? ": " : "", fault->message);
    print_line("error: ", text->str);
}

void txs_print_error(const GError *error, const char *parent)
{
    const GPtrArray *faults = txs_error_faults(error);
    if (faults == NULL) {
        print_line("error: ", error->message);
        return;
    }
    for (size_t i = 0; i < faults->len; i++) {
        print_fault(faults->pdata[i], parent);
    }
    if (txs_error_fault_count(error) > faults->len) {
        fprintf(stderr, "and %zu more\n", txs_error_fault_count(error) - faults->len);
    }
}
