/* The kinds of file that an import takes. A new one is a row here, a field of the request's schema,
 * and the stage in join/ that reads it. */
#pragma once

typedef enum {
    TXS_INPUT_ABUNDANCE,
    TXS_INPUT_SAMPLES,
    TXS_INPUT_SUBJECTS,
    TXS_INPUT_TAXONOMY,
    TXS_INPUT_SCHEDULE,
    TXS_INPUT_LOADS,
    TXS_INPUT_TREE,
    TXS_INPUT_MEASUREMENTS,
    TXS_NUM_INPUTS,
} txs_input_kind;

/* What a file is read into. */
typedef enum {
    TXS_AS_MATRIX,
    TXS_AS_SHEET,
    TXS_AS_TREE,
} txs_input_form;

typedef struct {
    const char *field; /* of the request */
    txs_input_form form;
} txs_input_row;

extern const txs_input_row txs_inputs[TXS_NUM_INPUTS];
