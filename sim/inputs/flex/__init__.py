"""Gloves with bend sensors: the ATmega168 glove of Neshaug (2010), CyberGloves, and any on VRPN (docs/flex-glove.md).

Readings come from a `link`, on a serial port in one of the `dialects`. `layout` says where the sensors are,
`calibration` makes a profile of two poses, and `joint_angles` turns readings into angles. `palm` puts the hand where
one of the `trackers` is. `source` joins these, as a `setup` says.
"""
