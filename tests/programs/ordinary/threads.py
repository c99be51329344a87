import queue, threading, time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

meeting, results = threading.Barrier(300), queue.Queue()
threads = [threading.Thread(target=lambda: results.put(meeting.wait())) for _ in range(300)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(results.qsize())
with ThreadPoolExecutor(32) as pool:
    print(sum(pool.map(abs, range(99))))
with ThreadPool(4) as pool:
    print(pool.map(len, ["a", "bc"]))
threading.Thread(target=lambda: (time.sleep(0.1), print("not joined, and still heard"))).start()
