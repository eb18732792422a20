subdir('jobs')

server_libraries = [
  api,
  dependency('libmicrohttpd', include_type: 'system'),
  dependency('libsodium', include_type: 'system'),
  dependency('sqlite3', version: '>=3.38', include_type: 'system'),
  dependency('threads'),
]

migration_resources = gnome.compile_resources(
  'migration_resources',
  '../migrations/migrations.gresource.xml',
  source_dir: '../migrations',
  c_name: 'txs_migrations',
)

server_library = static_library(
  'taxashift-server',
  files(
    'base/log.c',
    'base/machine.c',
    'base/memory.c',
    'base/metrics.c',
    'base/peer.c',
    'base/pool.c',
    'base/problem.c',
    'base/settings.c',
    'http/account_routes.c',
    'http/dataset_routes.c',
    'http/dispatch.c',
    'http/exchange.c',
    'http/file_routes.c',
    'http/front_end.c',
    'http/gate.c',
    'http/intake.c',
    'http/job_routes.c',
    'http/listener.c',
    'http/query.c',
    'http/request.c',
    'http/respond.c',
    'http/routes.c',
    'http/server.c',
    'http/status_routes.c',
    'http/watchdog.c',
    'service/allowance.c',
    'service/design_cache.c',
    'service/job_host.c',
    'service/pending_job.c',
    'service/revision.c',
    'service/runner.c',
    'service/service.c',
    'service/study_cache.c',
    'service/throttle.c',
    'service/waiters.c',
    'store/access.c',
    'store/backup.c',
    'store/blobs.c',
    'store/creation.c',
    'store/datasets.c',
    'store/db.c',
    'store/files.c',
    'store/job_records.c',
    'store/migrate.c',
    'store/sharing.c',
    'store/spool.c',
    'store/store.c',
    'store/tokens.c',
    'store/users.c',
  ),
  jobs_sources,
  migration_resources,
  dependencies: server_libraries,
)
server = declare_dependency(link_with: server_library, dependencies: server_libraries)

# The program itself is declared at the top level, so that it lands in the root of the build folder.
server_sources = [
  files('cli/accounts.c', 'cli/backup.c', 'cli/commands.c', 'cli/main.c', 'cli/serve.c'),
  jobs_command_sources,
  web_sources,
]
server_dependencies = [server]
