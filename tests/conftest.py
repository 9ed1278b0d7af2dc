import functools
import http.server
import logging
import os
import socket
import threading
from pathlib import Path

import numpy as np
import pytest

import fdkeras
from fdkeras.cli.main import main
from tests import helpers

os.environ.update(FDKERAS_OFFLINE="1", TF_CPP_MIN_LOG_LEVEL="3")
if os.environ.get("PYTEST_XDIST_WORKER"):  # The other workers have the other cores.
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")
os.environ.pop("FDKERAS_YAMNET", None)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path):
    """Fails any test that looks up a host beyond loopback, and keeps downloads out of the user's cache."""
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "::1", "localhost"):
            pytest.fail(f"The test tried to reach {host}.")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("FDKERAS_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `fdkeras` in `tmp_path`, and returns its status, output and errors."""

    def call(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return call


@pytest.fixture
def log(caplog, monkeypatch):
    """What fdkeras logs, even after a command has set up its own logging."""
    monkeypatch.setattr(logging.getLogger("fdkeras"), "propagate", True)
    caplog.set_level(logging.INFO, "fdkeras")
    return caplog


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves its `folder` at its `url`, and lists the `requests` that it got."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            served.requests.append(self.path)

    folder = tmp_path / "served"
    folder.mkdir()
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=folder)
    ) as served:
        served.folder, served.requests, served.url = folder, [], f"http://127.0.0.1:{served.server_port}/"
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("FDKERAS_OFFLINE", "0")
        monkeypatch.setattr("fdkeras.downloads.RETRY_DELAYS_S", (0, 0, 0))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        served.shutdown()


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("FDKERAS_TEST_DATA"):
        pytest.skip("FDKERAS_TEST_DATA is not set")
    return Path(os.environ["FDKERAS_TEST_DATA"])


@pytest.fixture(scope="session")
def tones(tmp_path_factory):
    return helpers.write_tones(tmp_path_factory.mktemp("tones"))


@pytest.fixture(scope="session")
def run(tones, tmp_path_factory):
    """A run folder with a one-block LiteFormer that tells the tones apart."""
    out = tmp_path_factory.mktemp("runs") / "tones"
    fdkeras.train(tones, out=out, model="liteformer", depth=1, window=256, epochs=2, precision="float32")
    return out


@pytest.fixture(scope="session")
def diagnoser(run):
    return fdkeras.load(run)


@pytest.fixture(scope="session")
def stand_in_yamnet(tmp_path_factory):
    """A SavedModel with YAMNet's 110 variables, in its order, and random values."""
    import tensorflow as tf

    rng, arrays = np.random.default_rng(0), []
    shapes = [(3, 3, 1, 32)]
    width = 32
    for filters in (64, 128, 128, 256, 256, *[512] * 6, 1024, 1024):
        shapes += [(3, 3, width, 1), (1, 1, width, filters)]
        width = filters
    for shape in shapes:
        depthwise = shape[3] == 1
        outputs, fan_in = (shape[2], 9) if depthwise else (shape[3], np.prod(shape[:3]))
        arrays += [rng.normal(0, (2 / fan_in) ** 0.5, shape), *rng.normal(0, 0.1, (2, outputs))]
        arrays.append(rng.uniform(0.8, 1.2, outputs))
    module = tf.Module()
    module.weights = [
        tf.Variable(each, dtype=tf.float32) for each in [*arrays, np.zeros((1024, 521)), np.zeros(521)]
    ]

    @tf.function(input_signature=[tf.TensorSpec([None])], autograph=False)
    def call(waveform):
        return tf.add_n([tf.reduce_sum(each) for each in module.weights]) * waveform

    folder = tmp_path_factory.mktemp("yamnet")
    tf.saved_model.save(module, str(folder), signatures=call)
    return folder


@pytest.fixture(scope="session")
def yamnet_run(tones, stand_in_yamnet, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "yamnet"
    fdkeras.train(tones, out=out, model="yamnet", yamnet=stand_in_yamnet, depth=2, epochs=1)
    return out


@pytest.fixture(scope="session")
def fusion_run(stand_in_yamnet, tmp_path_factory):
    """Three simulated machines in three states, each machine at its own speed."""
    folder, rows = tmp_path_factory.mktemp("machines"), ["path,label,rpm,group"]
    for machine, rpm in enumerate([1500, 1800, 1650]):
        for state in helpers.BEARING_STATES:
            helpers.write_wav(folder / f"{state}{machine}.wav", helpers.bearing(state, machine, rpm))
            rows.append(f"{state}{machine}.wav,{state},{rpm},{machine}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    fdkeras.train(folder / "manifest.csv", out=folder / "run", yamnet=stand_in_yamnet)
    return folder / "run"
