"""Holds a folder of jobs to Harbor's own models, validator and viewer, and prints what the viewer found."""

import json
import sys
from pathlib import Path

from fastapi.testclient import TestClient
from harbor.models.job.config import JobConfig
from harbor.models.job.result import JobResult, JobStats
from harbor.models.trial.config import TrialConfig
from harbor.models.trial.result import TrialResult
from harbor.utils.trajectory_validator import TrajectoryValidator
from harbor.viewer.server import create_app

jobs = Path(sys.argv[1])
job = jobs / "trials"
JobConfig.model_validate_json((job / "config.json").read_bytes())
ours = JobResult.model_validate_json((job / "result.json").read_bytes()).stats
results = [TrialResult.model_validate_json(path.read_bytes()) for path in sorted(job.glob("*/result.json"))]
theirs = JobStats.from_trial_results(results)
for stats in ours.evals.values():
    stats.metrics = []
assert ours.model_dump() == theirs.model_dump(), (ours, theirs)

viewer = TestClient(create_app(jobs), base_url="http://localhost")


def get(path):
    return viewer.get(f"/api/jobs{path}").raise_for_status().json()


trajectories = 0
for result in results:
    trial = job / result.trial_name
    TrialConfig.model_validate_json((trial / "config.json").read_bytes())
    assert get(f"/trials/trials/{trial.name}")["environment_setup"]["finished_at"]
    if (trial / "agent/trajectory.json").exists():
        validator = TrajectoryValidator()
        assert validator.validate(trial / "agent/trajectory.json"), validator.errors
        trajectories += bool(get(f"/trials/trials/{trial.name}/trajectory")["steps"])
assert get("/trials/tasks")["items"]
rewards = {trial["name"]: trial["reward"] for trial in get("/trials/trials")["items"]}
print(json.dumps({"jobs": [job["name"] for job in get("")["items"]], "rewards": rewards, "trajectories": trajectories}))
