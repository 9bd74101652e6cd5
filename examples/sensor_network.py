"""Five sensors relay for each other on the way to node 0. Each wants to sleep, and needs the others awake."""

import certify

edges = [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4), (2, 5), (4, 5)]
print(certify.qos(certify.sensor_network(edges, targets=0.25)))
