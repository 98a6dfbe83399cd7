# Long work runs without the GIL, and takes it now and then to hear Ctrl-C and to report progress.

cdef double POLL_WORK = 2e7  # multiplications: some milliseconds
cdef double BRIEF_WORK = 3e4  # work that is over sooner than another thread could use the GIL


@cython.final
@cython.internal
cdef class Watch:
    cdef double unheard  # work since the last poll
    cdef double unreported  # finished work that has not been reported
    cdef bint stopped  # every thread gives up once this is set
    cdef object report  # None, or a function of the work just finished
    cdef object error  # why the work stopped

    cdef inline bint spend(self, double work) noexcept nogil:
        """Only for the thread that Python called. Returns whether the work is to stop."""
        self.unheard += work
        if self.unheard > POLL_WORK:
            self.poll()
        return self.stopped

    cdef void poll(self) noexcept with gil:
        self.unheard = 0
        if self.stopped:
            return
        try:
            PyErr_CheckSignals()
            if self.report is not None:
                self.report(self.unreported)
                self.unreported = 0
        except BaseException as error:
            self.stopped, self.error = True, error

    cdef void raise_if_stopped(self):
        if self.stopped:
            error, self.error, self.stopped = self.error, None, False
            raise error
