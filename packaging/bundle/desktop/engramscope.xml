<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-engramscope-case">
    <comment>engramscope case file</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="engramscope"/>
    <glob pattern="*.engram"/>
  </mime-type>
</mime-info>
