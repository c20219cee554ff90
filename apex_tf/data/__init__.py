"""Files to items to token batches. Nothing here imports TensorFlow."""
