/* The limits of an import, as docs/guide/inputs.md states them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TXS_MAX_FILE_BYTES ((size_t)4 << 30) /* after inflating */
#define TXS_MAX_SIDE ((size_t)2000000)       /* rows or columns of any table */
#define TXS_MAX_LONG_ROWS ((size_t)500000000)
#define TXS_MAX_ENTRIES ((size_t)250000000) /* abundances that are not zero */
#define TXS_MAX_SHEET_CELLS ((size_t)20000000)
#define TXS_MAX_SHEET_COLUMNS ((size_t)16384)
#define TXS_MAX_CELL_BYTES ((size_t)1 << 17)
#define TXS_MAX_INTERVENTIONS ((size_t)32)
#define TXS_MAX_COURSES ((size_t)5000000)
#define TXS_MAX_SCHEDULE_COLUMNS ((size_t)100)
#define TXS_MAX_COVARIATES ((size_t)256)
#define TXS_MAX_SAMPLE_COLUMNS ((size_t)64)
#define TXS_MAX_COVARIATE_CANDIDATES ((size_t)2000) /* columns of one table */
#define TXS_MAX_NODES ((size_t)50000000)
#define TXS_MAX_TREE_DEPTH ((size_t)100000)
#define TXS_MAX_MEASUREMENTS ((size_t)5000)

/* The memory that one abundance takes while the table and the study both exist. */
#define TXS_BYTES_PER_ENTRY ((size_t)32)
/* The same for a taxon or a sample, for each rank of a taxon, a tree's node, and a course. */
#define TXS_BYTES_PER_ID ((size_t)1024)
#define TXS_BYTES_PER_RANK ((size_t)256)
#define TXS_BYTES_PER_NODE ((size_t)256)
#define TXS_BYTES_PER_COURSE ((size_t)64)
/* Inflated text may be all names, which are copied into the table and the study. */
#define TXS_BYTES_PER_TEXT_BYTE ((size_t)3)
