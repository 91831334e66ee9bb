"""From a person's clip or recording to motion that lets a robot hand do the same."""
