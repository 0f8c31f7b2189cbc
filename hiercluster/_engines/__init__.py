"""Between checked input and the linkage kernels: which engine to use, and how to start it."""
