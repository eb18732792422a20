foreach name : ['fairness', 'process', 'routes', 'settings', 'store']
  unit_tests += {'source': files('test_@0@.c'.format(name)), 'dependencies': [server]}
endforeach

test(
  'circles',
  find_program('node'),
  args: [files('circles.test.mjs'), server_library],
  suite: 'release',
)

subdir('jobs')
