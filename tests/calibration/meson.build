# A world names only the members that it needs.
calibration_library = static_library(
  'calibration',
  'plans.c',
  'planted.c',
  'real_worlds.c',
  'repeat.c',
  'series_worlds.c',
  'trial_worlds.c',
  'truth.c',
  c_args: '-Wno-missing-field-initializers',
  dependencies: test_host,
)
calibration = declare_dependency(link_with: calibration_library, dependencies: test_host)

calibrate = executable('calibrate', 'calibrate.c', dependencies: calibration)
promises = executable('promises', 'promises.c', dependencies: calibration)
community_sizes = executable(
  'community_sizes',
  'community_sizes.c',
  'community_worlds.c',
  '../support/drawn.c',
  '../support/plain.c',
  c_args: '-Wno-missing-field-initializers',
  dependencies: calibration,
)

foreach name, repeats : {
  'designs': '60',
  'strains': '20',
  'untried': '20',
  'noisy': '10',
  'permuted': '30',
  'planted': '10',
  'method': '50',
  'stress': '20',
  'grid': '10',
}
  test(
    'calibration_' + name,
    calibrate,
    args: ['--only', '^' + name + '/', '--repeats', repeats, '--workers', '1'],
    suite: 'release',
    timeout: 900,
  )
endforeach
test('promises', promises, args: '12', suite: 'release', timeout: 900)
test('community_sizes', community_sizes, args: '40', suite: 'release', timeout: 900)

calibrate_arms = executable(
  'calibrate_arms',
  'calibrate_arms.c',
  '../support/trials.c',
  c_args: '-Wno-missing-field-initializers',
  dependencies: calibration,
)
test('calibration_arms', calibrate_arms, args: '20', suite: 'release', timeout: 900)

calibrate_links = executable(
  'calibrate_links',
  'calibrate_links.c',
  'foreign_links.c',
  'link_worlds.c',
  'ridge.c',
  c_args: '-Wno-missing-field-initializers',
  dependencies: test_host,
)
test('calibration_links', calibrate_links, args: '8', suite: 'release', timeout: 900)

calibrate_ranks = executable(
  'calibrate_ranks',
  'calibrate_ranks.c',
  c_args: '-Wno-missing-field-initializers',
  dependencies: calibration,
)
test('calibration_ranks', calibrate_ranks, args: ['10', '^4|^no'], suite: 'release', timeout: 900)

host_worlds = declare_dependency(
  link_with: static_library(
    'host-worlds',
    'host_worlds.c',
    c_args: '-Wno-missing-field-initializers',
    dependencies: calibration,
  ),
  dependencies: calibration,
)
calibrate_hosts = executable('calibrate_hosts', 'calibrate_hosts.c', dependencies: host_worlds)
test('calibration_hosts', calibrate_hosts, args: '20', suite: 'release', timeout: 900)

benchmark('hosts', executable('bench_hosts', 'bench_hosts.c', dependencies: host_worlds), timeout: 600)
benchmark('designs', executable('bench_designs', 'bench_designs.c', dependencies: calibration))
