import getpass, locale, mimetypes, os, platform, shutil, sys, time, uuid

print(bool(getpass.getuser()), mimetypes.guess_type("a.html")[0], bool(platform.platform()))
print(os.cpu_count() > 0, shutil.get_terminal_size().columns, os.path.basename(sys.argv[0]))
print(bool(locale.setlocale(locale.LC_ALL, "")), time.process_time() >= 0, uuid.uuid4().version)
print(callable(help), sys.stdin.isatty(), sys.stdout.encoding)
