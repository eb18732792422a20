/* Notices account for everything that was dropped, merged or guessed on the way to a result. */
#pragma once

#include <glib.h>

typedef struct {
    char *code;
    char *message;
    char *file; /* the upload that it concerns, or NULL */
} txs_notice;

/* A list of txs_notice *. */
GPtrArray *txs_notices_new(void);

/* Copies the strings. Does nothing if `notices` is NULL or already says the same. */
void txs_notices_add(GPtrArray *notices, const char *code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void txs_notices_add_for_file(GPtrArray *notices, const char *file, const char *code,
                              const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Adds "`lead` (3): a, b and c." unless `names` (char *) is empty. */
void txs_notices_add_list(GPtrArray *notices, const char *code, const GPtrArray *names,
                          const char *lead);

/* The first notice with this code, borrowed, or NULL. */
const txs_notice *txs_notices_find(const GPtrArray *notices, const char *code);

/* "a, b, c and 4 more", for a message. The caller frees it. */
char *txs_list_examples(const char *const *names, size_t count);
