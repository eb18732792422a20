/* A small phyloseq object, serialised as R does it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool taxa_in_rows;
    bool workspace; /* as save writes it, with the objects ps1 and so on */
    int copies;
} txs_r_form;

/* It has a factor in Latin-1, dates, a logical with an NA, a compact sequence, a taxonomy in
 * another order than the counts, and a slot that holds an environment and a pointer. */
GBytes *txs_test_phyloseq(txs_r_form form);
