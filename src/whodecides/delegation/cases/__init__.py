"""Tasks of one step: which cases go to which agent. Logs of many steps build on the same parts."""
