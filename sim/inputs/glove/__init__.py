"""The IMU glove with its Vive tracker (docs/glove.md).

`source` opens the devices, and `gloves` and `glove` give their raw samples. `solver` turns those into hands, with no
I/O, through `streams` (one instant for all chips), `fingers` and `headings` (mounts, drift, lost IMUs) and `palm` (the
tracker). `flat_hand` and `sensor_mounts` solve a calibration. For use without hardware, `performance` is what a person
does, `sensor_model` what chips make of it, `via` runs that on a simulated clock and `emulated` in a real agent process.

For gestures, `palm_signals` puts the palm's samples in its own frame, `demonstration` cuts one out to be learnt, and
`scripted_wearer` is an emulated person who makes the built-in ones.
"""
