"""Sources become data sets, and data sets are split. Nothing here imports TensorFlow."""
