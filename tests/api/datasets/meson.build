dataset_fixture = declare_dependency(
  link_with: static_library(
    'dataset-fixture',
    'fixture.c',
    '../../core/import/files.c',
    c_args: '-DTXS_R_FILES="@0@"'.format(meson.current_source_dir() / 'r'),
    dependencies: test_dependencies,
  ),
)
foreach source : [
  'test_dataset_views.c',
  'test_import_account.c',
  'test_import_cases.c',
  'test_import_containers.c',
  'test_import_formats.c',
  'test_import_groups.c',
  'test_import_hosts.c',
  'test_import_invariance.c',
  'test_import_metadata.c',
  'test_import_properties.c',
  'test_import_r.c',
  'test_import_reference.c',
  'test_import_structure.c',
  'test_import_tables.c',
]
  unit_tests += {'source': files(source), 'dependencies': [dataset_fixture]}
endforeach

benchmark(
  'import',
  executable(
    'bench_import',
    'bench_import.c',
    '../../core/import/files.c',
    dependencies: test_host,
    build_by_default: false,
  ),
  timeout: 600,
)
