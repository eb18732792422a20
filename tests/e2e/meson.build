node = find_program('node')
e2e_environment = {
  'TAXASHIFT_PROGRAM': taxashift.full_path(),
  'TAXASHIFT_SANITIZER': get_option('b_sanitize'),
  'TAXASHIFT_WEB': get_option('web').to_string(),
}

foreach name, suites : {
  'access': ['e2e', 'threads'],
  'community': ['e2e'],
  'contract': ['e2e'],
  'crash': ['release'],
  'durability': ['e2e', 'threads'],
  'estimates': ['release'],
  'figures': ['e2e'],
  'host': ['e2e'],
  'limits': ['release', 'threads'],
  'memory': ['release'],
  'migration': ['e2e'],
  'misread': ['e2e'],
  'operation': ['e2e'],
  'planning': ['release'],
  'protocol': ['e2e'],
  'results': ['e2e'],
  'revisions': ['e2e'],
  'service': ['e2e', 'threads'],
  'sharing': ['e2e'],
  'studies': ['release'],
}
  test(
    name,
    node,
    args: files(name + '.test.mjs'),
    env: e2e_environment,
    depends: taxashift,
    suite: suites,
    timeout: 600,
  )
endforeach

foreach name : ['load', 'memory', 'stopping']
  benchmark(
    'server_' + name,
    node,
    args: files(name + '.bench.mjs'),
    env: e2e_environment,
    depends: taxashift,
    timeout: 3600,
  )
endforeach

subdir('cluster')
