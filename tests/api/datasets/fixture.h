/* Imports from files written in the test, through the `import` job. */
#pragma once

#include "api/datasets/datasets.h"
#include "core/import/inputs.h"
#include "tests/core/import/files.h"
#include "tests/support/support.h"

extern const char txs_clean_abundance[];
extern const char txs_clean_samples[];

/* Two mice, sampled twice, unless a file is given. Files are named after their fields. */
typedef struct {
    const char *label;
    const char *abundance;
    const char *samples;
    const char *subjects;
    const char *taxonomy;
    const char *schedule;
    const char *loads;
    const char *tree;
    const char *measurements;
    const char *files[TXS_NUM_INPUTS]; /* in the folder r, in place of the text */
    GBytes *abundance_bytes;           /* in place of the text */
    GBytes *samples_bytes;
    GBytes *taxonomy_bytes;
    GBytes *schedule_bytes;
    GBytes *tree_bytes;
    bool alone;       /* without a samples file */
    const char *spec; /* more members, in single quotes; by default the intervention drug */
    size_t memory_limit;

    /* What txs_check_case expects. Without `lines` or `fault`, it is the clean study. */
    const char *lines;  /* each is a line of the summary; one that starts with ! starts none */
    const char *notice; /* a code */
    const char *fault;  /* a code */
    const char *says;   /* in the message of that notice or fault */
    const char *field;
    size_t row;
    const char *column;
    const char *choice;
    /* A remedy of the fault, as its field and value in JSON. With it, the import gives `lines`. */
    const char *answer;
} txs_case;

GBytes *txs_r_fixture(const char *name);

bool txs_try_import(const txs_case *input, txs_output *output, GError **error);

/* The study of a case that must import. */
txs_study *txs_must_import(const txs_case *input);

void txs_check_case(const txs_case *input);

/* All that a study holds, as lines such as "sample a1 m1 0: t1=10 t2=5". */
char *txs_summarise(const txs_study *study);

/* The first object in the list whose `key` has this value, borrowed, or NULL. */
json_t *txs_find_item(const json_t *list, const char *key, const char *value);

/* Asserts that a reply fits its schema. */
void txs_assert_fits(const char *schema, const json_t *reply);
