openapi_parts += files('schemas.json')
api_sources += files('training.c')
