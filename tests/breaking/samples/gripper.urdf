<?xml version="1.0"?>
<robot name="gripper">
  <material name="grey"><color rgba="0.5 0.5 0.5 1"/></material>
  <link name="palm">
    <inertial><origin xyz="0.01 0 0"/><mass value="0.3"/><inertia ixx="0.0004" ixy="0" ixz="0" iyy="0.0001" iyz="0" izz="0.0004"/></inertial>
    <visual><geometry><box size="0.04 0.12 0.03"/></geometry><material name="grey"/></visual>
  </link>
  <link name="left">
    <collision><origin xyz="0.04 0 0" rpy="0 0 0"/><geometry><box size="0.08 0.01 0.02"/></geometry></collision>
  </link>
  <link name="right">
    <visual><origin xyz="0.04 0 0" rpy="0 1.57 0"/><geometry><cylinder radius="0.006" length="0.08"/></geometry></visual>
    <collision><origin xyz="0.04 0 0" rpy="0 1.57 0"/><geometry><capsule radius="0.006" length="0.07"/></geometry></collision>
  </link>
  <joint name="close" type="prismatic">
    <parent link="palm"/><child link="left"/><origin xyz="0.02 0.05 0" rpy="0 0 0"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.045" effort="20" velocity="0.1"/><dynamics friction="0.5" damping="2"/>
  </joint>
  <joint name="follow" type="revolute">
    <parent link="palm"/><child link="right"/><origin xyz="0.02 -0.05 0"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="0.6" effort="1" velocity="2"/><mimic joint="close" multiplier="12" offset="0"/>
  </joint>
</robot>
