from multiprocessing import Process


def note(loud):
    print(loud)


def launch(job, *extra):
    Process(target=job, args=extra).start()


def launch_in_brackets(*loud):
    Process(target=note, args=(loud)).start()
    Process(target=note, args=(loud[:1])).start()


def launch_the_rest(row):
    name, *loud = row
    Process(target=note, name=name, args=(loud)).start()


launch(note, False)
launch_in_brackets(False)
