"""The rules that legal Valhall code keeps. `legality` applies them all."""
