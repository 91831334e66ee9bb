<mujoco>
  <asset>
    <texture name="t" type="2d" builtin="flat" width="4" height="4"/>
    <material name="m" texture="t" texrepeat="1 1" rgba="1 1 1 1"/>
  </asset>
  <worldbody>
    <body name="frame" pos="0 0 0.01">
      <geom type="box" size="0.1 0.05 0.01" material="m"/>
      <body name="lid" pos="0 0 0.05" quat="1 0 0 0">
        <joint name="lid" axis="0 1 0" pos="0.02 0 0" range="0 90" damping="0.1" frictionloss="0.01" armature="0.001"/>
        <geom type="box" size="0.02 0.02 0.02" mass="0.2" rgba="1 0 0 1"/>
      </body>
      <body name="button" pos="0.07 0 0.05">
        <joint name="button" type="slide" range="-0.01 0" stiffness="5" springref="0"/>
        <geom type="box" size="0.01 0.01 0.01" pos="0 0 0"/>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="button" joint2="lid" polycoef="0 -0.001 0 0 0"/></equality>
</mujoco>
