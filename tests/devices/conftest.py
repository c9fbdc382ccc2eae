# These change torch for the whole process, so `test_devices.py` runs them in another.
collect_ignore = ["simulated_device.py", "on_device.py"]
