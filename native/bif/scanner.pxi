# A scanner for plain BIF: bare names, whole tables, no properties. It raises ValueError at anything
# else, and bayesnet/formats/regular_bif.py then hands the file to the full reader.

from cpython.conversion cimport PyOS_string_to_double
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_FromStringAndSize

cdef enum:
    MOST_AXES = 64  # NumPy's limit


cdef inline bint is_digit(char c) noexcept:
    return c'0' <= c <= c'9'


cdef inline bint is_space(char c) noexcept:
    return c == c' ' or c == c'\n' or c == c'\t' or c == c'\r'


cdef inline bint is_in_word(const char* at) noexcept:
    cdef char c = at[0]
    if c == c'/':
        return at[1] != c'/' and at[1] != c'*'
    return c' ' < c <= c'~' and c not in b',;|(){}"'


@cython.final
@cython.internal
cdef class BifScanner:
    """A place in a text that ends in a zero byte, which no method steps over."""

    cdef const char* at
    cdef const char* end
    cdef Pool pool
    cdef dict states  # by variable, in declared order
    cdef dict tables  # by variable: its parents' names, and its table
    cdef dict rounded  # by their width, the tables in which a row may not add up to 1
    cdef int64_t patience  # how many more states may be compared in vain

    cdef inline void skip(self, char separator) noexcept:
        """Pass over white space, `//` comments and the separator."""
        while True:
            if is_space(self.at[0]) or self.at[0] == separator:
                self.at += 1
            elif self.at[0] == c'/' and self.at[1] == c'/':
                while self.at[0] not in b'\0\n\r':
                    self.at += 1
            else:
                return

    cdef inline bint takes(self, const char* expected) noexcept:
        """Pass over this text, if it comes next."""
        cdef Py_ssize_t length = 0
        self.skip(c' ')
        while expected[length]:
            if self.at[length] != expected[length]:
                return False
            length += 1
        self.at += length
        return True

    cdef int expect(self, const char* expected) except -1:
        return require(self.takes(expected), "irregular")

    cdef str name(self):
        self.skip(c' ')
        cdef const char* start = self.at
        while is_in_word(self.at):
            self.at += 1
        require(self.at > start, "irregular")
        return PyUnicode_FromStringAndSize(start, self.at - start)

    cdef list names(self):
        """A list of distinct names."""
        cdef list names = []
        self.skip(c',')
        while is_in_word(self.at):
            names.append(self.name())
            self.skip(c',')
        require(len(set(names)) == len(names), "irregular")
        return names

    cdef inline double number(self) except -1:
        """A number without a sign. Few digits are scaled exactly; Python converts the others."""
        cdef uint64_t digits = 0, scale = 1
        cdef char* stop
        cdef double value
        self.skip(c',')
        cdef const char* at = self.at
        require(is_digit(at[0]) or (at[0] == c'.' and is_digit(at[1])), "irregular")
        while is_digit(at[0]):
            digits, at = 10 * digits + (at[0] - c'0'), at + 1
        if at[0] == c'.':
            at += 1
            while is_digit(at[0]):
                digits, scale, at = 10 * digits + (at[0] - c'0'), 10 * scale, at + 1
        if at - self.at <= 16 and at[0] not in b'eE':
            value = <double><int64_t>digits / <int64_t>scale
        else:
            value = PyOS_string_to_double(self.at, &stop, NULL)
            at = stop
        require(is_space(at[0]) or at[0] in b',;', "irregular")
        self.at = at
        return value

    cdef str read_network(self):
        """Read all the blocks, and give the network's name."""
        self.expect("network ")
        cdef bint is_quoted = self.takes('"')
        require(is_in_word(self.at) or not is_quoted, "irregular")
        cdef str name = self.name()
        if is_quoted:
            require(self.at[0] == c'"' and "\\" not in name, "irregular")
            self.at += 1
        self.expect("{")
        self.expect("}")
        while self.takes("variable "):
            self.read_variable()
        while self.takes("probability"):
            self.read_probability()
        require(self.at == self.end and len(self.tables) == len(self.states), "irregular")
        return name

    cdef int read_variable(self) except -1:
        cdef Py_ssize_t size = 0
        name = self.name()
        self.expect("{")
        self.expect("type ")
        self.expect("discrete")
        self.expect("[")
        self.skip(c' ')
        for _ in range(9):
            if is_digit(self.at[0]):
                size, self.at = 10 * size + (self.at[0] - c'0'), self.at + 1
        self.expect("]")
        self.expect("{")
        states = tuple(self.names())
        require(0 < size == len(states) and "_" not in states, "irregular")
        require(self.states.setdefault(name, states) is states, "irregular")
        self.expect("}")
        self.expect(";")
        return self.expect("}")

    cdef int read_probability(self) except -1:
        self.expect("(")
        name = self.name()
        cdef list parents = self.names() if self.takes("|") else []
        require(name not in self.tables and len(parents) < MOST_AXES, "irregular")
        self.expect(")")
        self.expect("{")
        self.tables[name] = parents, self.table([self.states.get(v) for v in parents + [name]])
        return self.expect("}")

    cdef cnp.ndarray table(self, list axes):
        """A read-only table over axes with these states. None is larger than the text can fill."""
        cdef cnp.npy_intp[MOST_AXES] shape, key
        cdef const char** states[MOST_AXES]
        cdef Py_ssize_t parents = len(axes) - 1, entries = 1, axis, row
        cdef bint is_exact = True
        for axis in range(parents + 1):
            require(axes[axis] is not None, "irregular")
            shape[axis], states[axis], key[axis] = len(axes[axis]), self.texts(axes[axis]), 0
            require(shape[axis] <= (self.end - self.at) // (2 * entries), "irregular")
            entries *= shape[axis]
        cdef Py_ssize_t size = shape[parents]
        cdef cnp.ndarray table = cnp.PyArray_EMPTY(parents + 1, shape, cnp.NPY_DOUBLE, False)
        cdef double* numbers = floats_of(table)
        cdef uint8_t* is_given = <uint8_t*>self.pool.zeros(entries // size, 1)
        for _ in range(entries // size):
            self.expect(<const char*>"(" if parents else <const char*>"table ")
            row = 0
            for axis in range(parents):
                key[axis] = self.state(states[axis], shape[axis], key[axis])
                row = row * shape[axis] + key[axis]
            require((not parents or self.takes(")")) and not is_given[row], "irregular")
            is_given[row] = True
            is_exact &= fabs(self.read_row(numbers + row * size, size) - 1) < 1e-13
        if not is_exact:
            self.rounded.setdefault(size, []).append(table.reshape(-1, size))
        cnp.PyArray_CLEARFLAGS(table, cnp.NPY_ARRAY_WRITEABLE)
        return table

    cdef const char** texts(self, tuple names) except NULL:
        cdef const char** texts = <const char**>self.pool.take(len(names), sizeof(char*))
        for position in range(len(names)):
            texts[position] = PyUnicode_AsUTF8AndSize(names[position], NULL)
        return texts

    cdef inline int state(self, const char** states, int size, int guess) except -1:
        """The state that comes next. It is most often the last row's, or the one after that."""
        self.skip(c',')
        cdef const char* start = self.at
        for _ in range(size):
            if self.takes(states[guess]) and not is_in_word(self.at):
                return guess
            self.at, self.patience = start, self.patience - 1
            require(self.patience > 0, "irregular")
            guess = guess + 1 if guess + 1 < size else 0
        raise ValueError("irregular")

    cdef inline double read_row(self, double* numbers, Py_ssize_t size) except -1:
        """Read a row's numbers, and give their sum."""
        cdef double total = 0
        for state in range(size):
            numbers[state] = self.number()
            total += numbers[state]
        self.expect(";")
        return total


def scan_bif(str text not None):
    """The network's name, its variables, and the rows that are still to be checked.

    A variable is its name, its states, its parents' names and its table. The rows are writable
    matrices that view the tables, in a list for each width. The text must be ASCII.
    """
    cdef BifScanner scanner = BifScanner.__new__(BifScanner)
    cdef Py_ssize_t length
    scanner.at = PyUnicode_AsUTF8AndSize(text, &length)
    scanner.end, scanner.patience, scanner.pool = scanner.at + length, 20 * length, new_pool()
    scanner.states, scanner.tables, scanner.rounded = {}, {}, {}
    name = scanner.read_network()
    variables = [(own, states, *scanner.tables[own]) for own, states in scanner.states.items()]
    return name, variables, list(scanner.rounded.values())
