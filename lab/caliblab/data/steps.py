"""Long work that can pause, so that the page can answer a control between two of its steps."""

from collections.abc import Generator
from typing import Generic, TypeVar

T = TypeVar("T")
Steps = Generator[None, None, T]  # it yields wherever it may pause, and returns its result


class Work(Generic[T]):
    """Steps that have been begun. Keep it in a `memo`, so that everyone continues the same work.

    >>> def total(numbers):
    ...     result = 0
    ...     for number in numbers:
    ...         result += number
    ...         yield
    ...     return result
    >>> work = Work(total([1, 2, 3]))
    >>> work.advance(), work.result(), work.advance()
    (False, 6, True)
    """

    _outcome: T | Exception

    def __init__(self, steps: Steps[T]) -> None:
        self._steps: Steps[T] | None = steps

    def advance(self) -> bool:
        """Take one step, and say whether the work is done."""
        if self._steps is not None:
            try:
                next(self._steps)
            except StopIteration as end:
                self._steps, self._outcome = None, end.value
            except Exception as error:  # It is raised for everyone who asks for the result.
                self._steps, self._outcome = None, error
        return self._steps is None

    def result(self) -> T:
        """Take all the steps that remain."""
        while not self.advance():
            pass
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome
