core_sources += files('community.c', 'composition.c', 'measures.c', 'ordination.c', 'outcome.c')
