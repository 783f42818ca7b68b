"""`raysem status`."""

import json

from raysem.cli.options import AsJson, WorkspaceDir


def status(workspace: WorkspaceDir = None, as_json: AsJson = False) -> None:
    """Show the state of every sweep in the workspace."""
    from raysem.pipeline.workspace import Workspace
    from raysem.report.summary import Table
    from raysem.report.terminal import Terminal
    from raysem.sweep.status import sweep_states

    place = Workspace.at(workspace)
    states, terminal = sweep_states(place), Terminal()
    if as_json:
        print(json.dumps(states, indent=2))
        return
    if not states:
        terminal.say(f"There are no sweeps in {place.root}. Start one with `raysem sweep`.")
    for state in states:
        title = "{name}: {state}, with {stages[done]} of {stages[planned]} stages done".format(**state)
        columns = ["planned", "complete", "pruned", "failed", "unfinished"]
        rows = [
            [
                name,
                *(str(count) for column, count in own.items() if column in columns),
                "" if own["best_score"] is None else f"{own['best_score']:.3f}",
            ]
            for name, own in state["trials"].items()
        ]
        terminal.table(Table(title, ["trials", *columns, "best"], rows))
        for line in filter(None, (state["reason"], state["results"] and f"Results: {state['results']}")):
            terminal.say(line)
