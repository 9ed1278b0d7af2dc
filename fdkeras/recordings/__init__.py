"""Files and arrays become checked recordings. Nothing here imports TensorFlow."""
