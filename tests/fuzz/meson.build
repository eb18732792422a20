fuzz_sources = files('entry.c', 'targets.c', '../core/import/files.c')
unit_tests += {
  'source': files('test_fuzz_seeds.c') + fuzz_sources,
  'dependencies': [
    declare_dependency(
      compile_args: '-DTXS_FUZZ_SEEDS="@0@"'.format(meson.current_source_dir() / 'seeds'),
    ),
  ],
}

# scripts/fuzz builds this, with only the importer instrumented.
if cc.get_id() == 'clang'
  executable(
    'fuzz_import',
    fuzz_sources + import_sources,
    c_args: '-fsanitize=fuzzer-no-link',
    link_args: '-fsanitize=fuzzer',
    dependencies: core,
    build_by_default: false,
  )
endif
