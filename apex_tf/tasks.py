"""This process's place in a job of several workers, as `TF_CONFIG` gives it. It is read without TensorFlow."""

import json
import os

from apex_tf.errors import UserError

_EXAMPLE = '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'


def has_workers() -> bool:
    return bool(os.environ.get("TF_CONFIG", "").strip(" {}"))


def is_chief() -> bool:
    if not has_workers():
        return True
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        cluster, kind, index = config["cluster"], config["task"]["type"], int(config["task"]["index"])
        hosts = [host for listed in cluster.values() for host in listed]
        is_sound = set(cluster) <= {"chief", "worker"} and 0 <= index < len(cluster[kind])
        is_sound &= len(set(hosts)) == len(hosts) and all(host.rpartition(":")[2].isdecimal() for host in hosts)
    except (ValueError, KeyError, TypeError, AttributeError):
        is_sound = False
    if not is_sound:
        raise UserError(
            f"TF_CONFIG must be JSON that lists each worker once, and any chief, and names this task: {_EXAMPLE}. "
            "Unset it to train alone."
        )
    return (kind, index) == ("chief" if "chief" in cluster else "worker", 0)
