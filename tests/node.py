"""One Ray node on the loopback address: `node.py CPUS GPUS [HEAD_ADDRESS]`. It prints its address, then waits."""

import os
import signal
import sys

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

from ray._private.node import Node
from ray._private.parameter import RayParams

Node.start_api_server = lambda *_, **__: None  # It would ask cloud metadata addresses.
cpus, gpus, *head = sys.argv[1:]
parameters = RayParams(
    num_cpus=int(cpus),
    num_gpus=int(gpus),
    gcs_address=head[0] if head else None,
    node_ip_address="127.0.0.1",
    object_store_memory=2**27,
    min_worker_port=0,
    max_worker_port=0,
    dashboard_agent_listen_port=0,
    include_dashboard=False,
    no_monitor=True,
    include_log_monitor=False,
)
node = Node(parameters, head=not head)
print(node.gcs_address, node.node_id[:8], flush=True)
signal.pause()
