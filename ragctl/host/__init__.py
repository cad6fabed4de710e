"""What the operating system gives this process: its share of the machine, and its C++ runtime."""
