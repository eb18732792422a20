/* The parts of a workbook, through expat: no document types, bounded depth, and names without
 * their prefixes. */
#pragma once

#include "core/import/upload.h"

typedef struct txs_xml txs_xml;
struct txs_xml {
    void (*start)(txs_xml *xml, const char *name, const char **attributes);
    void (*end)(txs_xml *xml, const char *name); /* may be NULL */
    void *context;
    /* While not NULL, gets the text of <t> and <v> elements, without phonetic hints. */
    GString *text;
    bool stopped; /* set by a handler, to stop without a failure */
};

bool txs_xml_parse(txs_xml *xml, GBytes *bytes, const char *file, txs_control control,
                   GError **error);

/* The attribute's value, or "". */
const char *txs_xml_attribute(const char **attributes, const char *name);

/* Stores the collected text without the spaces around it, and with _x000D_ and the like undone. */
const char *txs_xml_keep(GStringChunk *store, GString *text);
