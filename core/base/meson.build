core_sources += files('control.c', 'diagnostic.c', 'error.c', 'numeric.c', 'order.c', 'random.c', 'record.c')
core_sources += files('span.c', 'sparse.c')
