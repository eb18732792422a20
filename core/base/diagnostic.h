/* A diagnostic is one thing that the program has to tell its user: a result's notice, a design's
 * finding or a request's fault. Its message states the fact, and its remedies say what to change.
 */
#pragma once

#include <glib.h>

typedef enum {
    TXS_NOTE,             /* says what was done */
    TXS_WARNING,          /* limits what may be concluded */
    TXS_BLOCKS_SELECTION, /* but not a counterfactual */
    TXS_BLOCKER,
} txs_severity;

/* What a diagnostic is about. Unknown parts are NULL or 0; rows count from 1, as in a spreadsheet.
 */
typedef struct {
    const char *field; /* a path into the request, such as "prepare.step" */
    const char *file;
    size_t row;
    const char *column;
} txs_place;

#define TXS_FIELD(path) ((txs_place){.field = (path)})
#define TXS_NOWHERE ((txs_place){0})

/* A value for a field of the request: a text, boolean, double, array, dictionary, or an empty
 * "maybe" for null. */
typedef struct {
    char *field;
    GVariant *value;
} txs_remedy;

typedef struct {
    char *code;
    txs_severity severity;
    char *message;
    char *field;
    char *file;
    size_t row;
    char *column;
    GArray *remedies; /* txs_remedy; any one of them will do */
} txs_diagnostic;

/* A list of txs_diagnostic *. Every function that adds to one accepts NULL, and copies its texts.
 */
GPtrArray *txs_diagnostics_new(void);

/* Adds a diagnostic, unless the list already says the same of the same file. Returns it, borrowed,
 * or NULL if none was added. */
txs_diagnostic *txs_diagnose(GPtrArray *list, txs_severity severity, txs_place place,
                             const char *code, const char *format, ...) G_GNUC_PRINTF(5, 6);

#define txs_note(list, code, ...) txs_diagnose(list, TXS_NOTE, TXS_NOWHERE, code, __VA_ARGS__)
#define txs_warn(list, code, ...) txs_diagnose(list, TXS_WARNING, TXS_NOWHERE, code, __VA_ARGS__)
#define txs_note_file(list, name, code, ...)                                                       \
    txs_diagnose(list, TXS_NOTE, (txs_place){.file = (name)}, code, __VA_ARGS__)

/* Adds "`lead` (3): a, b and c." unless `names` (char *) is empty. */
void txs_diagnose_names(GPtrArray *list, txs_severity severity, const char *code,
                        const GPtrArray *names, const char *lead);

/* Adds one even if the list says the same, and returns it, borrowed. The list is not NULL. */
txs_diagnostic *txs_diagnostics_append(GPtrArray *list, txs_severity severity, txs_place place,
                                       const char *code, const char *message);

/* Adds each of `from` with its remedies and a severity of at most `most`, unless the list already
 * says the same. */
void txs_diagnostics_extend(GPtrArray *list, const GPtrArray *from, txs_severity most);

/* Adds a remedy. It sinks a floating `value`, also if the diagnostic is NULL. */
void txs_recommend(txs_diagnostic *diagnostic, const char *field, GVariant *value);
void txs_recommend_as(txs_diagnostic *diagnostic, const txs_diagnostic *other);

/* The first with this code, or of at least this severity; borrowed, or NULL. */
const txs_diagnostic *txs_diagnostics_find(const GPtrArray *list, const char *code);
const txs_diagnostic *txs_diagnostics_worst(const GPtrArray *list, txs_severity least);

/* "a, b, c and 4 more", for a message. The caller frees it. */
char *txs_list_examples(const char *const *names, size_t count);
