"""From a fitted pilot study to the arguments of a planned one."""
