# A world names only the members that it needs.
calibration_library = static_library(
  'calibration',
  'repeat.c',
  'worlds.c',
  c_args: '-Wno-missing-field-initializers',
  dependencies: test_host,
)
calibration = declare_dependency(link_with: calibration_library, dependencies: test_host)

calibrate = executable('calibrate', 'calibrate.c', dependencies: calibration)
promises = executable('promises', 'promises.c', dependencies: calibration)

foreach name, repeats : {'method': '100', 'stress': '40', 'grid': '8'}
  test(
    'calibration_' + name,
    calibrate,
    args: ['--only', '^' + name + '/', '--repeats', repeats, '--workers', '1'],
    suite: 'release',
    timeout: 900,
  )
endforeach
test('promises', promises, args: '12', suite: 'release', timeout: 900)
