"""What bearings do, and a simulator of it. Nothing here imports TensorFlow."""
