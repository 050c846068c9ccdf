"""CPython keeps its frames in chunks of 16 KiB, mapping one when a call needs it and unmapping it on return.

Under pytest and Django the stack is deep, so loops cross the edge of a chunk all the time, at two system calls each.
"""


def with_room(function, *arguments):
    """Calls the function from a frame of just over 1 MiB. That gets a chunk of 2 MiB, and leaves half for the call."""
    return function(*arguments)


with_room.__code__ = with_room.__code__.replace(co_stacksize=2**17)
