"""Programs that call an unknown library, and what they print, in the forms that Pythons and front ends give it."""

SCRIPT = """\
import fanout

def square(x):
    return x * x

print(fanout.in_pool(square, [1, 2]))
"""
BOOTSTRAP = """\
Traceback (most recent call last):
  File "<string>", line 1, in <module>
  File "C:\\Python312\\Lib\\multiprocessing\\spawn.py", line 122, in spawn_main
    exitcode = _main(fd, parent_sentinel)
               ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "<frozen runpy>", line 88, in _run_code
  File "C:\\My work\\train.py", line 6, in <module>
    print(fanout.in_pool(square, [1, 2]))
          ~~~~~~~~~~~~~~^^^^^^^^^^^^^^^^
  File "C:\\Python312\\Lib\\site-packages\\fanout.py", line 30, in in_pool
    return list(pool.map(function, items))
  File "C:\\Python312\\Lib\\multiprocessing\\spawn.py", line 140, in _check_not_importing_main
    raise RuntimeError('''
RuntimeError:
        An attempt has been made to start a new process before the
        current process has finished its bootstrapping phase.
"""

DEFINITION = "import fanout\ndef square(x):\n    return x * x"
LAUNCH = "squares = fanout.in_pool(square, [1, 2])"
CHILD = """\
Traceback (most recent call last):
  File "/usr/lib/python3.11/multiprocessing/queues.py", line 122, in get
    return _ForkingPickler.loads(res)
AttributeError: Can't get attribute 'square' on <module '__main__' (built-in)>
"""
BROKEN_POOL = "BrokenProcessPool: A process in the process pool was terminated abruptly while the future was running."


def parent(header: str = "Cell In[7], line 1", line: str = LAUNCH) -> str:
    return f"""\
BrokenProcessPool                         Traceback (most recent call last)
{header}
----> 1 {line}

File /env/site-packages/fanout.py:30, in in_pool(function, items)
     29 with ProcessPoolExecutor(1, mp_context=CONTEXT) as pool:
---> 30     return list(pool.map(function, items))

{BROKEN_POOL}
"""
