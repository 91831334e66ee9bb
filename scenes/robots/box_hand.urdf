<?xml version="1.0"?>
<!-- A right hand of boxes and balls, a little larger than a person's. Each finger's last joint follows the one before. -->
<robot name="box_hand">
  <material name="shell"><color rgba="0.82 0.83 0.86 1"/></material>
  <material name="rubber"><color rgba="0.16 0.17 0.2 1"/></material>
  <link name="palm">
    <inertial><mass value="0.3"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.045 0 0"/><geometry><box size="0.09 0.085 0.026"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.045 0 0"/><geometry><box size="0.09 0.085 0.026"/></geometry></collision>
  </link>
  <joint name="thumb_roll" type="revolute">
    <parent link="palm"/><child link="thumb_roll_link"/><origin xyz="0.03 0.045 -0.016" rpy="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="0" upper="1.8" effort="0.7" velocity="6"/>
  </joint>
  <link name="thumb_roll_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.011"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.011"/></geometry></collision>
  </link>
  <joint name="thumb_twist" type="revolute">
    <parent link="thumb_roll_link"/><child link="thumb_twist_link"/><origin xyz="0 0 0" rpy="0 0 0.9"/><axis xyz="-1 0 0"/>
    <limit lower="0.3" upper="1.9" effort="0.7" velocity="6"/>
  </joint>
  <link name="thumb_twist_link">
    <inertial><mass value="0.01"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
  </link>
  <joint name="thumb_1" type="revolute">
    <parent link="thumb_twist_link"/><child link="thumb_1_link"/><origin xyz="0 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.6" upper="1.0" effort="0.7" velocity="6"/>
  </joint>
  <link name="thumb_1_link">
    <inertial><origin xyz="0.024 0 0"/><mass value="0.03"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.024 0 0"/><geometry><box size="0.044 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.024 0 0"/><geometry><box size="0.044 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="thumb_2" type="revolute">
    <parent link="thumb_1_link"/><child link="thumb_2_link"/><origin xyz="0.048 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.3" effort="0.7" velocity="6"/>
  </joint>
  <link name="thumb_2_link">
    <inertial><origin xyz="0.019 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.019 0 0"/><geometry><box size="0.034 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.019 0 0"/><geometry><box size="0.034 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="thumb_3" type="revolute">
    <parent link="thumb_2_link"/><child link="thumb_3_link"/><origin xyz="0.038 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.2" effort="0.7" velocity="6"/><mimic joint="thumb_2" multiplier="0.7"/>
  </joint>
  <link name="thumb_3_link">
    <inertial><origin xyz="0.011 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.011 0 0"/><geometry><box size="0.018 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.011 0 0"/><geometry><box size="0.018 0.02 0.018"/></geometry></collision>
    <visual><origin xyz="0.021 0 0"/><geometry><sphere radius="0.011"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0.021 0 0"/><geometry><sphere radius="0.011"/></geometry></collision>
  </link>
  <joint name="index_spread" type="revolute">
    <parent link="palm"/><child link="index_spread_link"/><origin xyz="0.1 0.031 0" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.35" upper="0.35" effort="0.7" velocity="6"/>
  </joint>
  <link name="index_spread_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.011"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.011"/></geometry></collision>
  </link>
  <joint name="index_1" type="revolute">
    <parent link="index_spread_link"/><child link="index_1_link"/><origin xyz="0 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.3" upper="1.6" effort="0.7" velocity="6"/>
  </joint>
  <link name="index_1_link">
    <inertial><origin xyz="0.023 0 0"/><mass value="0.03"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.023 0 0"/><geometry><box size="0.042 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.023 0 0"/><geometry><box size="0.042 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="index_2" type="revolute">
    <parent link="index_1_link"/><child link="index_2_link"/><origin xyz="0.046 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.7" effort="0.7" velocity="6"/>
  </joint>
  <link name="index_2_link">
    <inertial><origin xyz="0.016 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.016 0 0"/><geometry><box size="0.028 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.016 0 0"/><geometry><box size="0.028 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="index_3" type="revolute">
    <parent link="index_2_link"/><child link="index_3_link"/><origin xyz="0.032 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.2" effort="0.7" velocity="6"/><mimic joint="index_2" multiplier="0.7"/>
  </joint>
  <link name="index_3_link">
    <inertial><origin xyz="0.009 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.009 0 0"/><geometry><box size="0.014 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.009 0 0"/><geometry><box size="0.014 0.02 0.018"/></geometry></collision>
    <visual><origin xyz="0.017 0 0"/><geometry><sphere radius="0.011"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0.017 0 0"/><geometry><sphere radius="0.011"/></geometry></collision>
  </link>
  <joint name="middle_spread" type="revolute">
    <parent link="palm"/><child link="middle_spread_link"/><origin xyz="0.1 0 0" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.35" upper="0.35" effort="0.7" velocity="6"/>
  </joint>
  <link name="middle_spread_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.011"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.011"/></geometry></collision>
  </link>
  <joint name="middle_1" type="revolute">
    <parent link="middle_spread_link"/><child link="middle_1_link"/><origin xyz="0 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.3" upper="1.6" effort="0.7" velocity="6"/>
  </joint>
  <link name="middle_1_link">
    <inertial><origin xyz="0.025 0 0"/><mass value="0.03"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.025 0 0"/><geometry><box size="0.046 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.025 0 0"/><geometry><box size="0.046 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="middle_2" type="revolute">
    <parent link="middle_1_link"/><child link="middle_2_link"/><origin xyz="0.05 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.7" effort="0.7" velocity="6"/>
  </joint>
  <link name="middle_2_link">
    <inertial><origin xyz="0.017 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.017 0 0"/><geometry><box size="0.030 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.017 0 0"/><geometry><box size="0.030 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="middle_3" type="revolute">
    <parent link="middle_2_link"/><child link="middle_3_link"/><origin xyz="0.034 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.2" effort="0.7" velocity="6"/><mimic joint="middle_2" multiplier="0.7"/>
  </joint>
  <link name="middle_3_link">
    <inertial><origin xyz="0.009 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.009 0 0"/><geometry><box size="0.014 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.009 0 0"/><geometry><box size="0.014 0.02 0.018"/></geometry></collision>
    <visual><origin xyz="0.017 0 0"/><geometry><sphere radius="0.011"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0.017 0 0"/><geometry><sphere radius="0.011"/></geometry></collision>
  </link>
  <joint name="ring_spread" type="revolute">
    <parent link="palm"/><child link="ring_spread_link"/><origin xyz="0.1 -0.031 0" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.35" upper="0.35" effort="0.7" velocity="6"/>
  </joint>
  <link name="ring_spread_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.011"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.011"/></geometry></collision>
  </link>
  <joint name="ring_1" type="revolute">
    <parent link="ring_spread_link"/><child link="ring_1_link"/><origin xyz="0 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.3" upper="1.6" effort="0.7" velocity="6"/>
  </joint>
  <link name="ring_1_link">
    <inertial><origin xyz="0.023 0 0"/><mass value="0.03"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.023 0 0"/><geometry><box size="0.042 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.023 0 0"/><geometry><box size="0.042 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="ring_2" type="revolute">
    <parent link="ring_1_link"/><child link="ring_2_link"/><origin xyz="0.046 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.7" effort="0.7" velocity="6"/>
  </joint>
  <link name="ring_2_link">
    <inertial><origin xyz="0.016 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.016 0 0"/><geometry><box size="0.028 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.016 0 0"/><geometry><box size="0.028 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="ring_3" type="revolute">
    <parent link="ring_2_link"/><child link="ring_3_link"/><origin xyz="0.032 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="1.2" effort="0.7" velocity="6"/><mimic joint="ring_2" multiplier="0.7"/>
  </joint>
  <link name="ring_3_link">
    <inertial><origin xyz="0.009 0 0"/><mass value="0.02"/><inertia ixx="1e-5" ixy="0" ixz="0" iyy="1e-5" iyz="0" izz="1e-5"/></inertial>
    <visual><origin xyz="0.009 0 0"/><geometry><box size="0.014 0.02 0.018"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.009 0 0"/><geometry><box size="0.014 0.02 0.018"/></geometry></collision>
    <visual><origin xyz="0.017 0 0"/><geometry><sphere radius="0.011"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0.017 0 0"/><geometry><sphere radius="0.011"/></geometry></collision>
  </link>
</robot>
