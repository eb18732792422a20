openapi_parts += files('paths.json', 'schemas.json')
