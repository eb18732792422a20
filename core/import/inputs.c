#include "core/import/inputs.h"

const txs_input_row txs_inputs[TXS_NUM_INPUTS] = {
    [TXS_INPUT_ABUNDANCE] = {"abundance", TXS_AS_MATRIX},
    [TXS_INPUT_SAMPLES] = {"samples", TXS_AS_SHEET},
    [TXS_INPUT_SUBJECTS] = {"subjects", TXS_AS_SHEET},
    [TXS_INPUT_TAXONOMY] = {"taxonomy", TXS_AS_SHEET},
    [TXS_INPUT_SCHEDULE] = {"schedule", TXS_AS_SHEET},
    [TXS_INPUT_LOADS] = {"loads", TXS_AS_SHEET},
    [TXS_INPUT_TREE] = {"tree", TXS_AS_TREE},
    [TXS_INPUT_MEASUREMENTS] = {"measurements", TXS_AS_SHEET},
};
