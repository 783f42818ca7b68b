"""Sharing out a cluster's CPUs and GPUs."""

from dataclasses import dataclass

from raysem.config.schema import Resources
from raysem.errors import InputError
from raysem.sweep.cluster import ray_private


@dataclass(frozen=True)
class Allotment:
    """What one trial gets, and how many trials run at a time."""

    cpus: int
    gpus: float
    slots: int


def allot(resources: Resources, variants: int) -> Allotment:
    """By default a trial gets a GPU if there is one, and as many CPUs as still let all variants run side by side."""
    import ray

    nodes = [
        (node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0)) for node in ray.nodes() if node["Alive"]
    ]
    promised = ray_private.autoscaled_nodes()
    possible = nodes + promised
    gpus = resources.gpus_per_trial if resources.gpus_per_trial is not None else float(any(g for _, g in possible))
    hosts = [(c, g) for c, g in possible if c and g >= gpus]
    if gpus:
        even = min((min(c * gpus / g / 2, 4) for c, g in hosts), default=1)
    else:
        even = min([sum(c for c, _ in nodes) / (variants + 1), *(c for c, _ in hosts)])
    cpus = resources.cpus_per_trial or max(int(even), 1)

    def fit(candidates: list[tuple[float, float]]) -> int:
        return sum(int(min(c / cpus, g / gpus if gpus else c) + 1e-9) for c, g in candidates)

    if not fit(possible) and not resources.autoscale:
        have = ", ".join(sorted({f"{c:g} CPUs and {g:g} GPUs" for c, g in possible}))
        raise InputError(
            f"A trial needs {cpus} CPUs and {gpus:g} GPUs on one node, and the nodes have {have}. Lower "
            "resources.cpus_per_trial or gpus_per_trial, or set resources.autoscale if larger nodes will come."
        )
    can_grow = resources.autoscale or fit(promised)
    return Allotment(cpus, gpus, resources.parallel_trials or max(fit(nodes), variants if can_grow else 1))


def lone_cpus(resources: Resources, allotment: Allotment) -> int:
    """For the only model that a sweep trains, and for the ensemble task. On a few cores they take all."""
    import ray

    nodes = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
    small = len(nodes) == 1 and nodes[0] <= 4 and not allotment.gpus and not resources.cpus_per_trial
    return max(int(nodes[0]), allotment.cpus) if small else allotment.cpus


def spare_workers(allotment: Allotment) -> int:
    """As many as run encoders side by side, if that leaves a CPU for other work."""
    import ray

    return min(allotment.slots, int(ray.cluster_resources().get("CPU", 1)) - 1)
