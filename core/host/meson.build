core_sources += files(
  'adjusted_taxa.c',
  'association.c',
  'measured_design.c',
  'measured_table.c',
  'nuisance.c',
  'nuisance_terms.c',
  'response.c',
  'scale.c',
)
