"""Events in, GitHub made to match a report. `jobs` names the stages that the service runs."""
