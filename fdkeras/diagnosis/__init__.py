"""The run folder, the loaded diagnoser, and its scores and verdicts."""
