"""A Harbor environment that calls the engine directly. Harbor's own go through Compose, which is slower."""

import asyncio
import os
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult


async def engine(*args) -> ExecResult:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(os.environ["LORIMER_ENGINE"], *args, stdout=pipe, stderr=pipe)
    stdout, stderr = (data.decode(errors="replace") for data in await process.communicate())
    return ExecResult(stdout=stdout, stderr=stderr, return_code=process.returncode)


class Direct(BaseEnvironment):
    container = ""

    @staticmethod
    def type() -> str:
        return "direct"

    def _validate_definition(self):
        pass

    async def start(self, force_build):
        keep_up = "mkdir -p /app /logs/agent /logs/verifier /logs/artifacts; exec sleep 7200"
        image = self.task_env_config.docker_image
        started = await engine("run", "-d", "--rm", "--stop-timeout=0", image, "sh", "-c", keep_up)
        assert started.return_code == 0, started.stderr
        self.container = started.stdout.strip()

    async def stop(self, delete):
        await engine("rm", "-f", self.container)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        flags = [f"--env={name}={value}" for name, value in (env or {}).items()] + ([f"-w={cwd}"] if cwd else [])
        return await engine("exec", *flags, self.container, "bash", "-c", command)

    async def upload_file(self, source_path, target_path):
        await engine("cp", source_path, f"{self.container}:{target_path}")

    async def upload_dir(self, source_dir, target_dir):
        await self.upload_file(f"{source_dir}/.", target_dir)

    async def download_file(self, source_path, target_path):
        await engine("cp", f"{self.container}:{source_path}", target_path)

    async def download_dir(self, source_dir, target_dir):
        Path(target_dir).mkdir(parents=True, exist_ok=True)
        await self.download_file(f"{source_dir}/.", target_dir)
