# TensorFlow Serving with a model inside. From the repository's root:
#   docker build --build-context model=runs/demo/export --tag apex-serving export
ARG SERVING_VERSION=2.21.0
FROM tensorflow/serving:${SERVING_VERSION}

COPY models.config batching.config monitoring.config /config/
COPY --from=model . /models/apex/

EXPOSE 8500 8501
# In place of the image's shell script, so that the server itself gets SIGTERM.
ENTRYPOINT ["tensorflow_model_server", "--port=8500", "--rest_api_port=8501", \
    "--model_config_file=/config/models.config", \
    "--enable_batching", "--batching_parameters_file=/config/batching.config", \
    "--monitoring_config_file=/config/monitoring.config", \
    "--tensorflow_intra_op_parallelism=1"]
