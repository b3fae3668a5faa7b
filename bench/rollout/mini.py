"""Times mini-swe-agent with its stock configuration, from starting its container to its last step. Prints JSON."""

import json
import subprocess
import sys
import time

import yaml
from minisweagent import package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.docker import DockerEnvironment
from minisweagent.models.litellm_model import LitellmModel

engine, image, url, steps, rollouts = sys.argv[1:]
config = yaml.safe_load((package_dir / "config/mini.yaml").read_text())
config["model"]["model_kwargs"]["api_base"] = url
seconds = []
for _ in range(int(rollouts)):
    model = LitellmModel(model_name="openai/scripted", cost_tracking="ignore_errors", **config["model"])
    began = time.perf_counter()
    environment = DockerEnvironment(
        image=image, cwd="/app", executable=engine, run_args=["--rm", "--stop-timeout=0"], **config["environment"]
    )
    try:
        DefaultAgent(model, environment, **config["agent"]).run("Run the commands.")
        seconds.append(time.perf_counter() - began)
        assert environment.execute({"command": "wc -l < count"})["output"].strip() == steps, "a command was lost"
    finally:
        subprocess.run([engine, "rm", "-f", environment.container_id], capture_output=True)
        environment.container_id = None
print(json.dumps(seconds))
