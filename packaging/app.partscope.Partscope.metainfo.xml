<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.partscope.Partscope</id>
  <name>Partscope</name>
  <summary>Train and inspect part-based vision models</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Partscope is a workbench that trains part-based vision models and visualises each step: in seconds, on a CPU,
      locally.
    </p>
    <ul>
      <li>Draw bounding boxes with proposals from an incrementally trained detector</li>
      <li>Edit VOC, YOLO, COCO and labelme labels in place</li>
      <li>Train a classifier or a detector step by step, and inspect the parts that explain each prediction</li>
    </ul>
  </description>
  <launchable type="desktop-id">app.partscope.Partscope.desktop</launchable>
  <provides>
    <binary>partscope</binary>
    <mediatype>application/x-partscope-model</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
