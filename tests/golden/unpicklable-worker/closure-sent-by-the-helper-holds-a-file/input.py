import presets
import runtime
import os
import multiprocessing as mp

def main():
    def work(x, out):
        out.put([x, (runtime.LAYERS * x, runtime.NAME), live_log.write("ok\n")])

    chosen_work = work

    presets.choose("large")

    live_log = open(os.path.abspath("run.log"), "a", buffering=1)

    presets.choose("tiny")

    print("=", (runtime.LAYERS * 4, runtime.NAME))

    queue = mp.Queue()
    processes = [mp.Process(target=chosen_work, args=(x, queue)) for x in (1, 2)]
    for process in processes:
        process.start()
    results = sorted((queue.get() for _ in processes), key=lambda row: row[0])
    for process in processes:
        process.join()

    print("=", results)

    print("=", open(live_log.name).read().count("ok"))


if __name__ == "__main__":
    main()

