test_host = declare_dependency(
  link_with: static_library('test-host', 'support/host.c', 'support/trees.c', dependencies: api),
  dependencies: api,
)
test_dependencies = [test_host, dependency('check', include_type: 'system')]
test_support = declare_dependency(
  link_whole: static_library(
    'test-support',
    'support/drawn.c',
    'support/measured.c',
    'support/plain.c',
    'support/studies.c',
    'support/support.c',
    'support/trials.c',
    dependencies: test_dependencies,
  ),
  dependencies: test_dependencies,
)

# Rows of {'source': files(...)}, with optional 'dependencies'. The first source names the test.
unit_tests = []

subdir('calibration')
foreach folder : ['base', 'study', 'import', 'design', 'model', 'select', 'host', 'network', 'simulate', 'assess']
  subdir('core' / folder)
endforeach
foreach folder : ['base', 'datasets', 'analysis', 'community', 'compare', 'assess', 'host', 'network']
  subdir('api' / folder)
endforeach
foreach folder : ['server', 'e2e', 'clients', 'bench', 'fuzz']
  subdir(folder)
endforeach

foreach row : unit_tests
  name = import('fs').stem(row['source'][0])
  program = executable(
    name,
    row['source'],
    dependencies: [test_support] + row.get('dependencies', []),
  )
  test(name, program, suite: 'unit', timeout: 600, protocol: 'tap', env: {
    'CK_TAP_LOG_FILE_NAME': '-',
    'CK_VERBOSITY': 'silent',
    'G_SLICE': 'always-malloc',
  })
endforeach
