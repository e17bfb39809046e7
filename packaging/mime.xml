<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-partscope-model">
    <comment>Partscope model</comment>
    <magic>
      <match type="string" offset="0" value="PARTSCOPE MODEL\n"/>
    </magic>
    <glob pattern="*.psm"/>
  </mime-type>
</mime-info>
