<annotation>
  <filename>scene_03.jpg</filename>
  <size>
    <width>200</width>
    <height>280</height>
    <depth>3</depth>
  </size>
</annotation>
