"""What the operating system gives this process: its share of the machine, its signals and its C++ runtime."""
