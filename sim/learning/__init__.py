"""What a LeRobot export and the Gymnasium environment share, so that a policy meets the same numbers in both.

`hands` defines states and actions, and `observations` all that is observed. `start` is how an episode begins, and
`simulation` plays actions from there. `stored` keeps the starts in an export. Nothing here needs Gymnasium.
"""
