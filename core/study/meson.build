core_sources += files('panel.c', 'study.c', 'study_codec.c')
