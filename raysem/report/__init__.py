"""Tables, plots and the HTML report, from plain results."""
