<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/web">
    <file>index.html</file>
    <file>icon.svg</file>
    <file>app.js</file>
    <file>app.css</file>
    <file>inter.woff2</file>
  </gresource>
</gresources>
