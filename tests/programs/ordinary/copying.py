import filecmp, glob, os, shutil, stat
from pathlib import Path

Path("a/b").mkdir(parents=True)
Path("a/b/empty").touch()
Path("a/b/empty").touch()
Path("a/one.txt").write_text("one")
shutil.copy("a/one.txt", "two.txt")
shutil.copy2("a/one.txt", "three.txt")
shutil.copytree("a", "c")
shutil.move("c", "a/c")
os.replace("two.txt", "a/b/two.txt")
os.chmod("three.txt", stat.S_IRUSR | stat.S_IWUSR)
Path("three.txt").chmod(0o644)
os.utime("three.txt")
os.truncate("three.txt", 2)
print(sorted(Path(name).as_posix() for name in glob.glob("a/**", recursive=True)))
print(open("three.txt").read(), filecmp.cmp("a/one.txt", "a/b/two.txt"), shutil.disk_usage(".").total > 0)
try:
    os.chmod("absent", 0o644)
except FileNotFoundError:
    print("absent")
shutil.rmtree("a")
print(os.path.exists("a"))
