foreach language : ['python', 'r']
  test(
    'client_' + language,
    node,
    args: [files('clients.test.mjs'), language],
    env: e2e_environment,
    depends: taxashift,
    suite: 'release',
    timeout: 600,
  )
endforeach

benchmark(
  'clients',
  node,
  args: files('clients.bench.mjs'),
  env: e2e_environment,
  depends: taxashift,
  timeout: 3600,
)
