<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/migrations">
    <file>0001_initial.sql</file>
    <file>0002_revisions.sql</file>
    <file>0003_sharing.sql</file>
  </gresource>
</gresources>
