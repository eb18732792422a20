api_sources += files('network.c', 'result.c', 'simulate.c')
job_types += ['network', 'simulate_network']
openapi_parts += files('schemas.json')
