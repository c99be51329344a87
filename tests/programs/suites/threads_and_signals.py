# file: test_lab.py
import signal, threading
from concurrent.futures import ThreadPoolExecutor
import lab

def test_from_threads():
    counter = lab.Counter()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: counter.add(), range(30)))
    assert counter.count == 30

def test_with_a_time_limit_of_its_own():
    results = []
    thread = threading.Thread(target=lambda: results.append(lab.slow()), daemon=True)
    thread.start()
    thread.join(0.5)
    assert results == [1]

def test_with_an_alarm():
    def ring(*_):
        raise TimeoutError
    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, ring)
        signal.alarm(1)
    assert lab.slow() == 1
    if hasattr(signal, "SIGALRM"):
        signal.alarm(0)

# reference
import threading
class Counter:
    def __init__(self):
        self.count, self._lock = 0, threading.Lock()
    def add(self):
        with self._lock:
            self.count += 1
def slow():
    return 1

# changed: sleeps
import time
def slow():
    time.sleep(1.5)
    return 1
