openapi_parts += files('schemas.json')
