"""Asks TensorFlow Serving or `apex-tf serve` for texts. Needs only `pip install tensorflow-serving-api`.

python export/client.py localhost:8500 "linen | shirt | navy" "silk | dress"
"""

import sys

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc


def write(server: str, products: list[str], model_name: str = "apex") -> list[tuple[str, str]]:
    """Each product's text and status."""
    request = predict_pb2.PredictRequest()
    request.model_spec.name = model_name
    request.model_spec.signature_name = "serving_default"
    request.inputs["keywords"].CopyFrom(tf.make_tensor_proto(products, tf.string))
    with grpc.insecure_channel(server) as channel:
        outputs = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, timeout=30).outputs
    rows = zip(outputs["text"].string_val, outputs["status"].string_val, strict=True)
    return [(text.decode(), status.decode()) for text, status in rows]


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    try:
        for text, status in write(sys.argv[1], sys.argv[2:]):
            print(text, status, sep="\t")
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
