"""The hand: its shape, joint limits, kinematics and colliders.

A posed hand is one array, `joints`, of shape (21, 7): the position and orientation of each keypoint in MediaPipe's
order (the wrist, then four for each of thumb, index, middle, ring and little, root to tip). A keypoint carries the
frame of the bone that starts there, and a tip that of its last bone. In every frame, on both hands, +X runs along
the bone, +Z leaves the back of the hand, and flexion is a positive turn about +Y. So a right thumb lies towards +Y
of the palm, and a left one towards -Y.

The 16 *parts* that touch things are the palm (0) and the 15 bones (1 + 3 × digit + bone).
"""

# Rows of `joints`. That knuckle stands for the hand's place, since it hardly moves as the hand closes.
INDEX_TIP, MIDDLE_KNUCKLE = 8, 9
