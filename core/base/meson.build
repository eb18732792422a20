core_sources += files('control.c', 'error.c', 'notices.c', 'numeric.c', 'random.c', 'record.c')
core_sources += files('span.c')
