import atexit


class Noisy:
    def __del__(self):
        print("freed", NAME)


NAME = "last"
kept = Noisy()
atexit.register(print, "at exit")
exit(3)
