# RUN: %check_tensorlife %s
# These models have the same methods, and no graph.
import jax


def evaluate(network, batches):
    network.eval()
    for batch in batches:
        print(network(jax.numpy.asarray(batch)).sum().item())
