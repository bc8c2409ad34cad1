<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-regstudio">
    <comment>regstudio project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="regstudio"/>
    <glob pattern="*.regstudio"/>
  </mime-type>
</mime-info>
