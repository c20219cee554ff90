"""The built-in server: TensorFlow Serving's gRPC and REST APIs over one queue."""
