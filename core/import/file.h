/* From an upload to what it holds: abundances, a table of metadata, or a tree. */
#pragma once

#include "core/import/formats/formats.h"

/* That of a file which holds a tree, and no abundances. */
extern const txs_format txs_format_tree;

/* The upload's texts and the options must outlive all that is read from the file. */
txs_file *txs_file_open(const txs_upload *upload, const txs_read_options *options,
                        txs_control control, GError **error);
void txs_file_free(txs_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(txs_file, txs_file_free)

txs_matrix *txs_file_matrix(const txs_file *file, txs_control control, GPtrArray *notices,
                            GError **error);
txs_sheet *txs_file_sheet(const txs_file *file, txs_control control, GPtrArray *notices,
                          GError **error);
txs_phylogeny *txs_file_tree(const txs_file *file, txs_control control, GError **error);
