unit_tests += {'source': files('test_array_files.c'), 'dependencies': [server]}

# toy_job.c stands in for the job types, so the linker takes no job.c from the API's library.
unit_tests += {'source': files('test_element.c', 'toy_job.c'), 'dependencies': [server]}
test(
  'test_scheduler',
  executable('test_scheduler', 'test_scheduler.c', 'toy_job.c', dependencies: [test_support, server]),
  suite: ['unit', 'threads'],
  timeout: 600,
  env: {'G_SLICE': 'always-malloc'},
)
benchmark(
  'scheduler',
  executable('bench_scheduler', 'bench_scheduler.c', 'toy_job.c', dependencies: [test_support, server]),
  timeout: 600,
)

foreach name, script : {'run': 'run.test.mjs', 'man_page': '../../deploy/man-page.test.mjs'}
  test(
    name,
    find_program('node'),
    args: files(script),
    env: {'TAXASHIFT_PROGRAM': taxashift.full_path(), 'G_SLICE': 'always-malloc'},
    depends: taxashift,
    suite: 'e2e',
    timeout: 600,
  )
endforeach
