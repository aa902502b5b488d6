"""What the page's tests share: a running server, and a way to call it as the page does."""

import shutil
import time
from pathlib import Path

import httpx
import pytest

import alias_em


class Client:
    def __init__(self, url):
        self.url = url
        self.address, self.token = url.split("/?token=")
        self.http = httpx.Client(base_url=self.address, timeout=120, trust_env=False)

    def __call__(self, name, status=200, **given):
        response = self.http.post(f"/api/{name}", json=given, headers={"X-Token": self.token})
        assert response.status_code == status, response.text
        return response.json()

    def finish(self, task):
        while (state := self("status")[task])["busy"]:
            time.sleep(0.02)
        return state

    def run(self, **given):
        self("run", **given)
        assert self.finish("running")["error"] is None


@pytest.fixture
def serve():
    servers = []

    def start(*lists, **options):
        servers.append(alias_em.ui(*lists, browser=False, wait=False, quiet=True, **options))
        client = Client(servers[-1].url)
        client.finish("learning")
        return client

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def small_project(small_list):
    Path("list.alias").mkdir()
    shutil.copy("rules.txt", "list.alias")
