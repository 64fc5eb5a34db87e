"""Whom the server talks to, and how it stops."""

import asyncio
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from pages.parts import server

from .. import made
from . import driver


@pytest.mark.parametrize(
    ("origin", "reached"),
    [("http://localhost:8501", True), ("http://localhost:3000", False), ("http://a.test", False)],
)
def test_only_a_websocket_of_the_apps_own_page_reaches_streamlit(origin, reached, caplog):
    calls, sent = [], []

    async def inner(scope, receive, send):
        calls.append(scope)

    async def send(message):
        sent.append(message["type"])

    headers = [(b"host", b"localhost:8501"), (b"origin", origin.encode())]
    guarded = server.own_origin_only(inner)({"type": "websocket", "headers": headers}, None, send)
    with ThreadPoolExecutor() as thread:  # the browser's driver has an event loop in this one
        thread.submit(asyncio.run, guarded).result()
    assert (bool(calls), sent) == (reached, [] if reached else ["websocket.close"])
    assert (f"--server.corsAllowedOrigins '{origin}'" in caplog.text) != reached


def handshake(url, host, origin):
    """The status with which the app on loopback answers a WebSocket that a proxy passes on."""
    lines = [
        "GET /_stcore/stream HTTP/1.1",
        f"Host: {host}",
        f"Origin: {origin}",
        "Upgrade: websocket",
        "Connection: Upgrade",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
    ]
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as connection:
        connection.sendall(("\r\n".join(lines) + "\r\n\r\n").encode())
        return int(connection.recv(1000).split()[1])


@pytest.mark.slow
def test_the_settings_that_the_log_names_let_a_proxy_through():
    public = "https://calib.test"
    hosts = "calib.test", "127.0.0.1"  # from a proxy that keeps Host, and one that rewrites it
    with driver.server(stderr=subprocess.PIPE) as (url, process):
        assert [handshake(url, host, public) for host in hosts] == [403, 403]
    log = process.stderr.read().decode()
    process.stderr.close()
    assert "--server.allowedHosts 'calib.test'" in log
    assert f"--server.corsAllowedOrigins '{public}'" in log

    flags = ["--server.allowedHosts=calib.test", "--server.allowedHosts=127.0.0.1"]
    with driver.server([*driver.APP, *flags, f"--server.corsAllowedOrigins={public}"]) as (url, _):
        assert [handshake(url, host, public) for host in hosts] == [101, 101]


def test_a_cold_server_serves_a_deep_link_on_loopback_and_stops_during_a_fit(browser, tmp_path):
    logits, labels = made.multiclass(20_000, 300)
    np.savez(tmp_path / "wide.npz", logits=logits.astype(np.float32), labels=labels)
    with driver.server() as (address, process):
        tab = driver.Tab(browser, f"{address}/compare")
        expect(tab.main).to_contain_text("Learning curve")
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}

        tab.send(tmp_path / "wide.npz")
        tab.page.get_by_test_id("stProgress").filter(has_text="Fitting").wait_for()
        process.send_signal(signal.SIGINT)
        assert process.wait(10) is not None
        tab.close()
