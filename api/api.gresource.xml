<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/api">
    <file alias="openapi.json">openapi.merged.json</file>
  </gresource>
</gresources>
